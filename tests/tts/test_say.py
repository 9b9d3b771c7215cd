import asyncio
import gc
import threading

import numpy as np
import pytest
from sounds import eventually

from voxken import Cancelled, CancelToken, InvalidInput, ModelError, TextTooLong, Voxken
from voxken.evaluation.text_errors import errors_and_length


def heard(voxken, chunks, language="en"):
    chunks = list(chunks)
    samples = np.concatenate([chunk.samples for chunk in chunks])
    return voxken.turn(samples, chunks[0].sample_rate, language=language).text


def wrong_share(text, transcript, language="en"):
    return np.divide(*errors_and_length(text, transcript, language))


def test_a_reply_is_understood(household):
    reply = household.say("Good morning, the **kitchen** window is open. 🙂 Shall I close it?")
    text = "Good morning, the kitchen window is open. Shall I close it?"
    assert wrong_share(text, heard(household, reply)) == 0
    fields = reply.to_dict()
    assert (fields["engine"], fields["language"], fields["sample_rate"]) == ("kokoro", "en", 24_000)
    assert fields["spoken_text"] == text
    assert 3 < fields["duration"] < 6


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("es", "La ventana de la cocina está abierta."),
        ("fr", "La fenêtre de la cuisine est ouverte."),
        ("it", "La finestra della cucina è aperta."),
        ("pt", "A janela da cozinha está aberta."),
        ("ja", "今日はとてもいい天気ですね。"),
        ("zh", "今天的天气很好。"),
    ],
)
def test_each_language_is_told_from_its_text_and_understood(household, language, text):
    reply = household.say(text)
    transcript = heard(household, reply, language)
    assert reply.to_dict()["language"] == language
    assert wrong_share(text, transcript, "ko") < 0.2  # counted in characters


def test_hindi_sounds_like_hindi(household):
    samples = np.concatenate(
        [c.samples for c in household.say("आज मौसम बहुत अच्छा है, चलो बाहर चलते हैं।")]
    )
    assert household.turn(samples, 24_000).language in ("hi", "ur")


def test_a_long_run_without_punctuation_is_said_to_its_last_word(household):
    text = " ".join(["we walked along the quiet river past many old trees"] * 11) + " goodbye"
    chunks = list(household.say(text, speed=1.3))
    assert " ".join(chunk.text for chunk in chunks) == text
    assert "goodbye" in heard(household, chunks[-1:]).lower().replace(" ", "")


@pytest.mark.parametrize("speed", [0.25, 2, 4])
def test_speed_changes_the_length(household, speed):
    text = "Time to get up and have some breakfast."  # the silence at its ends does not shrink
    usual, changed = (sum(c.seconds for c in household.say(text, speed=s)) for s in (1, speed))
    assert changed == pytest.approx(usual / speed, rel=0.4)


def test_a_person_is_called_by_their_spoken_name(household):
    assert "linda" in heard(household, household.say("Your taxi is here.", to="linda")).lower()


def test_an_emoji_alone_is_an_empty_reply(household):
    assert list(reply := household.say("🎉")) == []
    assert (reply.to_dict()["duration"], reply.to_dict()["spoken_text"]) == (0, "")


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (" ", {}, "no text"),
        ("a" * 20_001, {}, "limit of 20000"),
        ("Hi", {"voice": "../nobody"}, "no voice '../nobody'"),
        ("Hi", {"engine": "parrot"}, "no speech engine"),
        ("Hi", {"speed": float("nan")}, "speed"),
        ("Hi", {"sample_rate": 1}, "rate"),
        ("Hi", {"language": "Klingon"}, "language code"),
    ],
    ids=range(7),
)
def test_bad_requests_are_refused_at_once(household, text, options, message):
    with pytest.raises(InvalidInput, match=message):
        household.say(text, **options)


@pytest.mark.parametrize("speech", [{"speed": 9}, {"max_characters": 0}, {"sidecar_timeout": 0}])
def test_a_setting_out_of_range_is_refused(tmp_path, speech):
    with pytest.raises(InvalidInput, match=next(iter(speech))):
        Voxken(tmp_path, settings={"speech": speech})


def test_endless_text_meets_the_limit(household):
    with pytest.raises(TextTooLong):
        list(household.say(iter(lambda: "🎉 " * 500, None)))


def test_a_language_without_an_engine_names_the_remedy(household):
    with pytest.raises(ModelError, match=r"cannot speak 'th'.*Piper voice"):
        list(household.say("สวัสดี"))


@pytest.mark.parametrize("pieces", [str, lambda text: iter([text])], ids=["whole", "streamed"])
def test_a_part_without_an_engine_is_left_out_and_reported(household, pieces, caplog):
    household._wiring().synthesizer().router._announced.clear()
    list(reply := household.say(pieces("Say สวัสดี to them.")))
    fields = reply.to_dict()
    assert (fields["spoken_text"], fields["unspoken"]) == ("Say to them.", ["สวัสดี"])
    assert "left out: cannot speak 'th'" in fields["fallbacks"][0]
    assert "left out" in caplog.text
    assert "สวัสดี" not in caplog.text


def test_a_text_that_is_mostly_unsayable_is_refused_before_any_audio(household):
    with pytest.raises(ModelError, match="cannot speak 'th'"):
        next(household.say("OK. สวัสดีครับ ยินดีต้อนรับ"))


def test_a_cancelled_reply_gives_nothing_and_the_next_is_whole(household):
    reply = household.say("This must never be heard. " * 20, cancel=(token := CancelToken()))
    token.set()
    with pytest.raises(Cancelled):
        next(reply)
    assert (
        wrong_share("The door is locked.", heard(household, household.say("The door is locked.")))
        == 0
    )


def test_a_dropped_reply_ends_its_thread(household):
    next(household.say("One more sentence to say. " * 200))
    gc.collect()
    eventually(lambda: all(each.name != "voxken-reply" for each in threading.enumerate()))


def test_asynchronous_text_is_spoken_as_it_comes(household):
    async def main():
        first_heard = asyncio.Event()

        async def pieces():
            yield "Good morning. "
            await first_heard.wait()
            yield "Good night."

        texts = []
        async for chunk in household.asay(pieces()):
            texts.append(chunk.text)
            first_heard.set()
        return texts

    assert asyncio.run(asyncio.wait_for(main(), 60)) == ["Good morning.", "Good night."]


def test_piper_stands_in_for_missing_voices_and_says_so(tmp_path, household, caplog):
    with Voxken(tmp_path, settings={"speech": {"kokoro": {"voices": tmp_path / "none"}}}) as voxken:
        reply = voxken.say("The door is locked.", voice="af_heart")
        assert "door" in heard(household, reply)
    assert (reply.to_dict()["engine"], reply.sample_rate) == ("piper", 22_050)
    assert "kokoro: cannot read" in reply.to_dict()["fallbacks"][0]
    assert "piper speaks 'en'" in caplog.text


def test_piper_is_preferred_where_kokoro_cannot_keep_up(voice, monkeypatch):
    synthesizer = voice._wiring().synthesizer()
    monkeypatch.setattr(synthesizer, "_clock", iter(range(0, 10_000, 100)).__next__)
    monkeypatch.setattr(synthesizer, "_machine", "a slow one")
    assert next(reply := voice.say("Hello there.")).engine == "piper"
    assert "slower than real time" in reply.to_dict()["fallbacks"][0]
    assert next(voice.say("Hello there.", voice="af_bella")).engine == "kokoro"
