"""Loading the speech detector."""

from voxken.core.engines import SpeechDetector
from voxken.engines.vad.silero import Silero
from voxken.runtime.catalogue import CATALOGUE
from voxken.runtime.sources import ModelSources


def load_detector(sources: ModelSources) -> SpeechDetector:
    return Silero.converted(sources.get(CATALOGUE["silero"]), sources.cache)
