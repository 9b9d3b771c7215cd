from sounds import sets_of

from voxken import CancelToken
from voxken.core.audio import Span, joined
from voxken.engines.speaker.loading import load_segmenter
from voxken.runtime.catalogue import CATALOGUE
from voxken.runtime.session import Session


def test_int8_finds_the_same_voices_as_the_export(sources):
    audio = joined([sets_of(name)[0].cut(Span(0, 3)) for name in ("linda", "john")])
    converted, exported = load_segmenter(sources), load_segmenter(sources)
    exported._session = Session(sources.get(CATALOGUE["segmentation"]))
    found, expected = (each.activity(audio, CancelToken()) for each in (converted, exported))
    assert expected.any(axis=0).sum() == 2
    assert (found == expected).all(axis=1).mean() > 0.98
