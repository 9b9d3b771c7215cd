"""Numbers, dates, times, money and units as Korean words."""

import re

from voxken.tts.text.numbers import NUMBER, any_of, is_code, rewritten, rules, spelled

_NATIVE_COUNTERS = (
    "개 명 권 살 마리 잔 병 장 대 켤레 벌 송이 그루 채 척 군데 가지 시간 달 곡 통 그릇 사람 봉지 "
    "상자 알 조각 줄 판 바퀴 배 편 건 곳 칸 자루 접시 컵 끼 정거장 걸음 숟가락 스푼 큰술 번씩 차례"
).split()
# These begin like a native counter, but are not one.
_SINO_COUNTERS = "개월 개국 개년 개소 달러 대대 권역".split()
# Before a verb it counts times; otherwise it is a label, as in 3번 버스.
_TIMES = r"번(?= ?(?:[만더] |반복|시도)| [가-힣]*(?:[^에예]요|[^입]니다|[었았했]어|줘)(?![가-힣]))"
_LARGEST_NATIVE = 99
_MONEY = {"$": "달러", "€": "유로", "£": "파운드", "₩": "원", "¥": "엔"}
_UNITS = {
    "%": "퍼센트", "°C": "도", "℃": "도", "°": "도", "km": "킬로미터", "m": "미터",
    "cm": "센티미터", "mm": "밀리미터", "kg": "킬로그램", "g": "그램", "mg": "밀리그램",
    "L": "리터", "l": "리터", "ml": "밀리리터", "mL": "밀리리터", "m2": "제곱미터",
    "m²": "제곱미터", "W": "와트", "kW": "킬로와트", "kWh": "킬로와트시", "V": "볼트",
    "Hz": "헤르츠", "GHz": "기가헤르츠", "dB": "데시벨", "KB": "킬로바이트", "MB": "메가바이트",
    "GB": "기가바이트", "TB": "테라바이트", "kcal": "킬로칼로리", "ms": "밀리초",
}  # fmt: skip
_UNITS_WITH_PREFIX = {
    "km/h": ("시속", "킬로미터"), "m/s": ("초속", "미터"),
    "°F": ("화씨", "도"), "℉": ("화씨", "도"),
}  # fmt: skip
_SIGNS = {"×": "곱하기", "÷": "나누기", "+": "더하기", "=": "는", "&": "앤드", "@": "골뱅이"}
_LETTERS = (
    "에이 비 씨 디 이 에프 지 에이치 아이 제이 케이 엘 엠 엔 오 피 큐 알 에스 티 유 브이 더블유 "
    "엑스 와이 지"
).split()
_COUNTER = rf"(?!{any_of(_SINO_COUNTERS)})(?:{any_of(_NATIVE_COUNTERS)}|{_TIMES})"


def _digits(digits: str, zero: str = "공") -> str:
    return "".join((zero + "일이삼사오육칠팔구")[int(digit)] for digit in digits)


def _sino(written: str) -> str:
    whole, _, fraction = written.replace(",", "").partition(".")
    said = _digits(whole) if is_code(whole) else spelled(whole, "ko", "cardinal-sinokorean")
    return f"{said} 점 {_digits(fraction, '영')}" if fraction else said


def _native(written: str, largest: int = _LARGEST_NATIVE) -> str:
    """The form before a counter. Hundreds, fractions and zero have none."""
    if len(written) < 3 and written.isdigit() and 0 < int(written) <= largest:
        return spelled(written, "ko", "cardinal-native-attributive")
    return _sino(written)


def _counted(found: re.Match[str]) -> str:
    is_age_group = found[2] == "대" and found[1].endswith("0") and found[3]  # 20대 초반
    return f"{_sino(found[1]) if is_age_group else _native(found[1])} {found[2]}"


def _clock(found: re.Match[str]) -> str:
    parts = zip(found.groups(), "시분초", strict=True)
    return " ".join(f"{int(part)}{unit}" for part, unit in parts if unit == "시" or int(part or 0))


def _range(found: re.Match[str]) -> str:
    return f"{found[1]}{found[3] or ''}에서 {found[2]}{found[3] or ''}"


_RULES = rules(
    (r"\([一-鿿 ]+\)|[一-鿿]", ""),  # Hanja glosses a word that is already in Hangul
    (r"(?<!\d)(\d{4})[-./] ?(0?[1-9]|1[0-2])[-./] ?([0-3]?\d)(?!\d)", r"\1년 \2월 \3일"),
    (
        r"(?<![\d-])(?:0\d{1,2}-\d{3,4}|1[5-8]\d\d)-\d{4}(?![\d년-])",
        lambda m: ", ".join(map(_digits, m[0].split("-"))),
    ),
    (r"(?<!\d)(?:119|112)(?=에|로|를| 신고)", lambda m: _digits(m[0])),
    (r"(?<!\d)([01]?\d|2[0-4]):([0-5]\d)(?::([0-5]\d))?(?!\d)", _clock),
    (rf"({NUMBER}) ?~ ?({NUMBER})({_COUNTER}|시|월)?", _range),
    (r" ?~ ?", "에서 "),
    (rf"({any_of(_MONEY)}) ?({NUMBER})", lambda m: f"{m[2]}{_MONEY[m[1]]}"),
    (
        rf"((?<!\w)[-−])?({NUMBER}) ?({any_of(_UNITS_WITH_PREFIX)})",
        lambda m: "{0} {2}{3}{1}".format(*_UNITS_WITH_PREFIX[m[3]], m[1] or "", m[2]),
    ),
    (rf"({NUMBER}) ?({any_of(_UNITS)})(?![A-Za-z])", lambda m: m[1] + _UNITS[m[2]]),
    (rf"(?<!\w)[-−](?={NUMBER} ?도)", "영하 "),
    (r"(?<!\w)[-−](?=\d)", "마이너스 "),
    (r"(?<=\d) - (?=\d)", " 빼기 "),
    (r"(?<![\d/])(\d{1,3})/(\d{1,3})(?![\d/])", r"\2분의 \1"),
    (
        rf"({NUMBER}) ?([≺≻]) ?({NUMBER})",
        lambda m: f"{m[1]}, {m[3]}보다 {'작다' if m[2] == '≺' else '크다'}",
    ),
    (r"(?<![\d.,])(\d{1,4}) ?번째", lambda m: spelled(m[1], "ko", "ordinal-native-count")),
    (r"(?<![\d.,])0?6 ?월", "유월"),
    (r"(?<![\d.,])10 ?월", "시월"),
    (r"(?<![\d.,])0?(\d\d?) ?월", lambda m: f"{_sino(m[1])}월"),
    (r"(?<![\d.,])0(\d)(?=[일시분초])", r"\1"),
    (r"(?<![\d.,])24 ?시간", "이십사 시간"),
    (rf"(?<![가-힣])제({NUMBER})", lambda m: f"제{_sino(m[1])} "),
    (r"(?<![\d.,])(\d{1,3}) ?(?:대|:) ?(?=\d)", lambda m: f"{_sino(m[1])} 대 "),  # a score
    (rf"({NUMBER}) ?({_COUNTER})(?=( ?(?:초반|중반|후반|남|여|이상))?)", _counted),
    (rf"({NUMBER}) ?시", lambda m: f"{_native(m[1], 12)} 시"),
    (r"(?<![\d.,])1(?=[만천백])", ""),
    (any_of(_SIGNS), lambda m: f" {_SIGNS[m[0]]} "),
    (
        r"(?<![A-Za-z])(?<![A-Za-z] )[A-Z]{1,5}(?![A-Za-z]| [A-Za-z])",
        lambda m: "".join(_LETTERS[ord(letter) - ord("A")] for letter in m[0]),
    ),
    (
        rf"({NUMBER})(?=[십백천만억조]|(?:은|는|을|를|이|가|과|와|에|로|으로|입니|보다)(?!터|트))",
        lambda m: _sino(m[1]),
    ),
    (rf"({NUMBER})(?=[가-힣A-Za-z])", lambda m: _sino(m[1]) + " "),
    (NUMBER, lambda m: _sino(m[0])),
)


def spelled_out(text: str) -> str:
    return rewritten(text, _RULES)
