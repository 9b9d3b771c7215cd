import onnxruntime
import pytest
from sounds import turn_of

from voxken import CancelToken, ModelError, Voxken
from voxken.core.engines import Hints
from voxken.engines.stt.whisper.loading import converted
from voxken.engines.stt.whisper.recognizer import Whisper
from voxken.runtime.cpu_fallback import CpuFallback

HAS_CUDA = "CUDAExecutionProvider" in onnxruntime.get_available_providers()
JOHN = turn_of("john")


@pytest.mark.parametrize("beam", [1, 3])
def test_the_float16_graphs_hear_the_same_words_with_bound_caches(sources, household, beam):
    whisper = Whisper(converted("base", sources, half=True), 2)
    encoder, decoder = whisper._network.encoder, whisper._network.decoder
    for session in (encoder._front, encoder._back, decoder._session):
        session.device = "cpu"  # stands in for the GPU
    heard = whisper.transcribe(JOHN, Hints(beam=beam), CancelToken())
    assert heard.text == household.turn(JOHN).text


def test_cuda_gives_the_same_results_or_says_that_it_fell_back(household):
    with Voxken(household.settings.home, settings={"provider": "cuda"}) as voice:
        turn, reply = voice.turn(JOHN), voice.say("Good morning.")
        assert next(reply).engine == "kokoro"
    assert (turn.text, turn.speaker.name) == (household.turn(JOHN).text, "John")
    assert turn.speaker.provider == ("cuda" if HAS_CUDA else "cpu")
    notes = [*turn.fallbacks, *reply.to_dict()["fallbacks"]]
    assert ["onnxruntime-gpu" in note for note in notes] == ([] if HAS_CUDA else [True] * 3)


def test_a_gpu_that_fails_mid_run_hands_over_once():
    def work(model):
        if model == "gpu":
            raise ModelError("out of memory")
        return model

    standby = CpuFallback("it", "cuda", lambda: "gpu", lambda: "cpu")
    assert (standby.reason, standby.run(work)) == (None, "cpu")
    assert standby.reason == "it runs on cpu, not cuda: out of memory"
    with pytest.raises(ModelError):
        standby.run(lambda _: work("gpu"))
