"""A Korean name inside a sentence in Latin letters, made sayable by that sentence's voice."""

import re
import unicodedata
from collections.abc import Mapping

from voxken.tts.text.scripts import KOREAN_ENDING

_HANGUL = re.compile("[가-힣]+")
_RUN = re.compile("[가-힣]+(?: [가-힣]+)*")
_LONGEST_NAME = 4  # syllables
# A particle on an English word, or a verb's ending, shows that the sentence is Korean.
_KOREAN_GRAMMAR = re.compile(rf"[A-Za-z0-9][가-힣]|{KOREAN_ENDING}")
_LATIN_SENTENCE = re.compile(
    r"\b[a-zà-ÿ]+\b|^(?:Hi|Hey|Hello|Welcome|Thanks|Sorry|Bye|Goodbye|Morning|Yes|No|Sure|Okay"
    r"|Call|Calling|Ask|Tell|Text|Texting|Meet|Dear|It's|That's)\b"
)
# The nearest English sounds, in the order of Unicode's jamo.
_ONSETS = "ɡ,k,n,d,t,ɹ,m,b,p,s,s,,dʒ,dʒ,tʃ,k,t,p,h".split(",")
_VOWELS = "ɑː ɛ jɑː jɛ ʌ ɛ jʌ jɛ oʊ wɑː wɛ wɛ joʊ uː wʌ wɛ wiː juː ʊ iː iː".split()
_FINALS = dict(zip("ᆨᆫᆮᆯᆷᆸᆼ", "kntlmpŋ", strict=True))


def are_only_names(sentence: str) -> bool:
    """Whether the sentence has Hangul, and all of it is names among words in Latin letters."""
    runs = _RUN.findall(sentence)
    return (
        bool(runs)
        and all(len(run.replace(" ", "")) <= _LONGEST_NAME for run in runs)
        and not _KOREAN_GRAMMAR.search(sentence)
        and bool(_LATIN_SENTENCE.search(sentence))
    )


def romanised(text: str) -> tuple[str, dict[str, str]]:
    """The text in Latin letters, and how each name sounds: English would misread "Seoyeon"."""
    if not (names := _HANGUL.findall(text)):
        return text, {}
    from koroman import romanize

    latin = {name: str(romanize(name)).capitalize() for name in names}
    sounds = {latin[name]: _english_sounds(name) for name in names}
    return _HANGUL.sub(lambda name: latin[name[0]], text), sounds


def pronunciations_of(spoken_names: Mapping[str, str | None]) -> dict[str, str]:
    """For an English spoken name that is only the Korean one, romanised."""
    latin, sounds = romanised(spoken_names.get("ko") or "")
    return sounds if latin == spoken_names.get("en") else {}


def _english_sounds(name: str) -> str:
    from hangulpy import standardize_pronunciation

    said = ""
    for syllable in standardize_pronunciation(name, hard_conversion=False):
        first, middle, *last = list(unicodedata.normalize("NFD", syllable))
        onset, vowel = _ONSETS[ord(first) - ord("ᄀ")], _VOWELS[ord(middle) - ord("ᅡ")]
        final = _FINALS[last[0]] if last else ""
        if vowel == "iː":
            onset = {"s": "ʃ", "ɡ": "ɡ" if said else "k"}.get(onset, onset)
            vowel = "ɪ" if final else vowel
        glide = vowel[0] * (vowel[0] in "jw")
        onset = "l" if onset == "ɹ" and said.endswith("l") else onset
        said += f"{onset}{glide}{'ˌ' if said else 'ˈ'}{vowel.removeprefix(glide)}{final}"
    return said
