"""A transcription in each of OpenAI's response formats."""

import math
import zlib
from collections.abc import Collection
from dataclasses import replace
from itertools import count, product
from string import ascii_uppercase
from typing import Any

from voxken.core.turn import Segment, Transcription, text_of
from voxken.interfaces.transcripts import writer

_NAMES = """af afrikaans,am amharic,ar arabic,as assamese,az azerbaijani,ba bashkir,be belarusian,
bg bulgarian,bn bengali,bo tibetan,br breton,bs bosnian,ca catalan,cs czech,cy welsh,da danish,
de german,el greek,en english,es spanish,et estonian,eu basque,fa persian,fi finnish,fo faroese,
fr french,gl galician,gu gujarati,ha hausa,haw hawaiian,he hebrew,hi hindi,hr croatian,
ht haitian creole,hu hungarian,hy armenian,id indonesian,is icelandic,it italian,ja japanese,
jw javanese,ka georgian,kk kazakh,km khmer,kn kannada,ko korean,la latin,lb luxembourgish,
ln lingala,lo lao,lt lithuanian,lv latvian,mg malagasy,mi maori,mk macedonian,ml malayalam,
mn mongolian,mr marathi,ms malay,mt maltese,my myanmar,ne nepali,nl dutch,nn nynorsk,no norwegian,
oc occitan,pa punjabi,pl polish,ps pashto,pt portuguese,ro romanian,ru russian,sa sanskrit,
sd sindhi,si sinhala,sk slovak,sl slovenian,sn shona,so somali,sq albanian,sr serbian,su sundanese,
sv swedish,sw swahili,ta tamil,te telugu,tg tajik,th thai,tk turkmen,tl tagalog,tr turkish,
tt tatar,uk ukrainian,ur urdu,uz uzbek,vi vietnamese,yi yiddish,yo yoruba,yue cantonese,
zh chinese"""
_LANGUAGE_NAMES = dict(pair.split(maxsplit=1) for pair in _NAMES.split(","))


def usage(seconds: float) -> dict[str, Any]:
    return {"type": "duration", "seconds": math.ceil(seconds)}


def languages(codes: Collection[str | None]) -> list[dict[str, str]]:
    return [{"code": code} for code in dict.fromkeys(codes) if code]


def plain(text: str, codes: Collection[str | None], seconds: float) -> dict[str, Any]:
    return {"text": text, "languages": languages(codes), "usage": usage(seconds)}


def simple(result: Transcription, with_logprobs: bool) -> dict[str, Any]:
    words = [word for segment in result.segments for word in segment.words]
    codes = [segment.language for segment in result.segments]
    body = plain(text_of(result.segments), codes, result.duration)
    probabilities = [
        {"token": w.text, "logprob": w.log_prob, "bytes": [*w.text.encode()]} for w in words
    ]
    return body | ({"logprobs": probabilities} if with_logprobs else {})


def subtitles(result: Transcription, form: str) -> str:
    return writer(form, names=False)(result, "")


def verbose(
    result: Transcription, granularities: Collection[str], is_translated: bool
) -> dict[str, Any]:
    longest = max(result.segments, key=lambda segment: segment.end - segment.start, default=None)
    code = "en" if is_translated else (longest.language if longest else None) or ""
    body: dict[str, Any] = {
        "task": "translate" if is_translated else "transcribe",
        "language": _LANGUAGE_NAMES.get(code, code),
        "duration": round(result.duration, 3),
        "text": text_of(result.segments),
        "usage": usage(result.duration),
    }
    if "segment" in granularities or not granularities:
        body["segments"] = [_detailed(n, segment) for n, segment in enumerate(result.segments)]
    if "word" in granularities:
        body["words"] = [word for segment in result.segments for word in segment.to_dict()["words"]]
    return body


def diarized(result: Transcription, with_subtitles: bool = False) -> dict[str, Any]:
    names = {segment.speaker for segment in result.segments if segment.voice_id}
    letters = ("".join(each) for size in count(1) for each in product(ascii_uppercase, repeat=size))
    strangers = dict.fromkeys(s.speaker for s in result.segments if not s.voice_id)
    labels = dict(zip(strangers, (each for each in letters if each not in names), strict=False))
    labelled = tuple(
        each if each.voice_id else replace(each, speaker=labels[each.speaker])
        for each in result.segments
    )
    segments = [
        {
            "type": "transcript.text.segment",
            "id": f"seg_{number}",
            **_span(segment),
            "speaker": segment.speaker,
            "voice_id": segment.voice_id,
        }
        for number, segment in enumerate(labelled)
    ]
    body = {"task": "transcribe", "duration": round(result.duration, 3), **simple(result, False)}
    if with_subtitles:
        named = replace(result, segments=labelled)
        body["subtitles"] = {form: writer(form)(named, "") for form in ("srt", "vtt")}
    return body | {"segments": segments}


def _span(segment: Segment) -> dict[str, Any]:
    return {"start": round(segment.start, 2), "end": round(segment.end, 2), "text": segment.text}


def _detailed(number: int, segment: Segment) -> dict[str, Any]:
    tokens, text = [token for word in segment.words for token in word.tokens], segment.text.encode()
    return {
        "id": number,
        "seek": round(100 * segment.start),
        **_span(segment),
        "tokens": tokens,
        "temperature": 0.0,
        "avg_logprob": sum(word.log_prob for word in segment.words) / max(1, len(tokens)),
        "compression_ratio": len(text) / len(zlib.compress(text)),
        "no_speech_prob": segment.words[0].no_speech,
    }
