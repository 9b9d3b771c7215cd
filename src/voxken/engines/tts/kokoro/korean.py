"""Korean as phonemes that Kokoro knows from other languages; espeak-ng's own give nonsense.

No stress is marked: Korean has none, and every placing that was tried was understood less well.
"""

# ruff: noqa: RUF001 - IPA

import re
import unicodedata

from hangulpy import standardize_pronunciation

from voxken.engines.tts.espeak import ipa

# In the order of Unicode's jamo.
_ONSETS = "ㄱㄲㄴㄷㄸㄹㅁㅂㅃㅅㅆㅇㅈㅉㅊㅋㅌㅍㅎ"
_VOWELS = "a ɛ ja jɛ ʌ e jʌ je o wa wɛ we jo u wʌ we wi ju ɯ ɯi i".split()
_FINALS = dict(zip("ᆨᆫᆮᆯᆷᆸᆼ", "kntlmpŋ", strict=True))  # all that the sound changes leave
# At the start of a word, after a vowel, and after a consonant.
_CONSONANTS = {
    "ㄱ": ("k", "ɡ", "ɡ"), "ㄲ": ("k", "kk", "k"), "ㅋ": ("kʰ",) * 3,
    "ㄷ": ("t", "d", "d"), "ㄸ": ("t", "tt", "t"), "ㅌ": ("tʰ",) * 3,
    "ㅂ": ("p", "b", "b"), "ㅃ": ("p", "pp", "p"), "ㅍ": ("pʰ",) * 3,
    "ㅈ": ("ʨ", "ʥ", "ʥ"), "ㅉ": ("ʨ", "tʨ", "ʨ"), "ㅊ": ("ʨʰ",) * 3,
    "ㅅ": ("s",) * 3, "ㅆ": ("ss", "ss", "s"), "ㄹ": ("ɾ", "ɾ", "l"),
    "ㄴ": ("n",) * 3, "ㅁ": ("m",) * 3, "ㅎ": ("h",) * 3, "ㅇ": ("",) * 3,
}  # fmt: skip

_ENDS_IN_L = "[{}]".format("".join(map(chr, range(ord("갈"), ord("힣"), 28))))
_NUMERAL = "[영일이삼사오육뉵칠팔구십씹백천만억한두세네열몇]|[다여려]섯|일곱|여덟|아홉|스[무물]"
_TENSE = str.maketrans("수것거건겁게십도시점살달개번장잔", "쑤껏꺼껀껍께씹또씨쩜쌀딸깨뻔짱짠")
# The sound changes that depend on what a word is, which the library cannot know.
_BY_MEANING = (
    (rf"(?<={_ENDS_IN_L}) (?:수(?=[가는도밖]?\b)|것|거(?=[예야고라]|\b)|건\b|겁)", _TENSE),
    (rf"(?<={_ENDS_IN_L})게(?=요?[.!]|요\b)", _TENSE),
    (r"(?<=[칠팔])십|(?<=\b열) [시살달개번장잔]", _TENSE),
    (r"(?<=[일칠팔]) (?:[도시](?=\b|[에예입로까가])|점\b)", _TENSE),
    (r"(?<=[십백천만])육", str.maketrans("육", "뉵")),
    (r"(?<=[열물])여(?=[섯덟])", str.maketrans("여", "려")),
    ("붙[여였]", str.maketrans("붙여였", "부쳐쳤")),
)
# A number and its counter, and a negation and its verb, are said as one word.
_LEANS_ON_THE_NEXT = re.compile(rf"(?:{_NUMERAL}){{1,12}}|[안못]")
_TOKEN = re.compile(r"[가-힣]+|[A-Za-z][A-Za-z' -]*(?<=[A-Za-z])|.", re.DOTALL)


def phonemes_of(text: str) -> str:
    for pattern, changes in _BY_MEANING:
        text = _changed(text, pattern, changes)
    said = ""
    for token in _TOKEN.findall(_joined(text)):
        if "가" <= token[0] <= "힣":
            said += _word(standardize_pronunciation(token))
        elif token[0].isascii() and token[0].isalpha():
            said += ipa(token, "en-us")
        else:
            said += token
    return said


def _changed(text: str, pattern: str, changes: dict[int, int]) -> str:
    return re.sub(pattern, lambda found: found[0].translate(changes), text)


def _joined(text: str) -> str:
    said = ""
    for word in text.split():
        if _LEANS_ON_THE_NEXT.fullmatch(word):
            said += standardize_pronunciation(word)  # first alone: 몇 월 is 며둴, never 며춸
        else:
            said += f"{word} "
    return said.strip()


def _word(pronounced: str) -> str:
    said = final = ""
    for index, syllable in enumerate(pronounced):
        first, middle, *last = list(unicodedata.normalize("NFD", syllable))
        onset, vowel = _ONSETS[ord(first) - ord("ᄀ")], _VOWELS[ord(middle) - ord("ᅡ")]
        consonant = _CONSONANTS[onset][index and 1 + bool(final)]
        if vowel == "ɯi" and (index or consonant):  # at a word's end it is the particle
            vowel = "e" if not consonant and index == len(pronounced) - 1 else "i"
        if vowel == "ɯ" and index and not (consonant or final):  # or 마을 is heard as 말
            consonant = "ː"
        if vowel == "je" and onset not in "ㅇㄹ":
            vowel = "e"
        if onset in "ㅅㅆ" and vowel[0] in "ij":
            consonant = consonant.replace("s", "ɕ")
        if onset in "ㅅㅆㅈㅉㅊ":
            vowel = vowel.removeprefix("j")
        final = _FINALS[last[0]] if last else ""
        said += consonant + vowel + final
    return said
