"""A reply, as the stretches of words that engines are given."""

from collections.abc import Iterable, Iterator, Mapping

from voxken.tts.text import address, english, hangul_names, korean, scripts
from voxken.tts.text.markup import plain
from voxken.tts.text.sentences import sentences

_SPELLERS = {"en": english.spelled_out, "ko": korean.spelled_out}
_COMPARISONS = str.maketrans("≺≻≈", "<>~")


def read_aloud(
    pieces: Iterable[str],
    language: str | None = None,
    spoken_names: Mapping[str, str | None] | None = None,
) -> Iterator[tuple[str, str]]:
    """Each sentence, or each script's part of one, with its language, as soon as it is whole.

    A Hangul name stays in its Latin sentence, and an English word or two in their Korean one.
    """
    latin = language if language and scripts.is_latin(language) else None
    must_call = spoken_names is not None
    for sentence in sentences(pieces):
        if not (unnamed := plain(address.filled(sentence, None))) and not spoken_names:
            continue
        if language is None:
            latin = latin or scripts.latin_language(unnamed)
        has_names = language != "ko" and hangul_names.are_only_names(unnamed)
        parts = scripts.runs(unnamed or "0", language, latin or "en", hangul_is_latin=has_names)
        main = scripts.main_language(parts)
        names = spoken_names or {}
        name = names.get(main, names.get("en") if scripts.is_latin(main) else None)
        if not (text := plain(address.filled(sentence, name)) if name else unnamed):
            continue
        is_called_in_hangul = has_names and (korean_name := names.get("ko")) and korean_name in text
        if must_call and not is_called_in_hangul:
            text = address.called(text, name, main)
        must_call = False
        if main == "ko":  # before the split: its units and initials are in Latin letters
            text = korean.spelled_out(text)
        parts = scripts.runs(text, language or main, latin or "en", hangul_is_latin=has_names)
        for part, code in scripts.with_loanwords(parts, text) if main == "ko" else parts:
            said = _SPELLERS.get(code, str)(part).translate(_COMPARISONS)
            if any(map(str.isalnum, said)):
                yield said, code
