"""Numbers, dates, times, money and units as Korean words."""

import re

from voxken.tts.text.address import PARTICLE, agreeing
from voxken.tts.text.numbers import (
    FRACTION_SIGNS,
    NUMBER,
    Rule,
    any_of,
    has_number,
    is_code,
    rewritten,
    spelled,
)

_NATIVE_COUNTERS = (
    "개 명 권 살 마리 잔 병 장 대 켤레 벌 송이 그루 채 척 군데 가지 시간 달 곡 통 그릇 사람 봉지 "
    "상자 알 조각 줄 판 바퀴 배 편 건 곳 칸 자루 접시 컵 끼 정거장 걸음 숟가락 스푼 큰술 번씩 차례 "
    "작은술 티스푼 포대 모 포기 공기 봉 골 팩 캔 박스 방울 꼬집 줌 톨 뿌리 토막 세트 쌍 문제 과목 "
    "바구니 다발 타래 경기 게임 글자 단어 문장 표 정류장 블록 바늘"
).split()
# These begin like a native counter, but are not one.
_SINO_COUNTERS = (
    "개월 개국 개년 개소 달러 대대 권역 배속 병동 채널 모델 모드 골드 캔버스 대학 장르 배럴"
).split()
# These count only after such a noun: 마늘 3쪽 is three cloves, and 3쪽 alone is a page.
_COUNTS_AFTER = {
    "쪽": "마늘|사과|빵",
    "분": "손님|어른|고객|성인|선생님",
    "단": "파|시금치|부추|미나리",
}
# A volume, a chapter or a part has a number; books, sheets and films are counted.
_LABEL = "(?:권|장|편)"
_AS_LABEL = (
    rf"부터|에서|(?:보다|[과와]|이랑) \d+{_LABEL}| ?\d+(?:절|장|화|쪽|페이지)"
    r"|의 (?:내용|제목|주인공|줄거리|결말|첫|마지막)|[이은을]? (?:나왔|나와|출간|개봉|펴|펼)"
    r"|(?<=장)[을은] (?:읽|보|참고)"
)
_THINGS = "책|도서|만화책|공책|노트|종이|사진|표|티켓|카드|영화|최소|최대|총|모두|하루|인당|에"
_MACHINES = "차|버스|택시|트럭|컴퓨터|노트북|자전거|비행기|폰|기기|장치|드론|총|모두"
_AS_SAID = {
    "MP3": "엠피쓰리", "MP4": "엠피포", "5G": "파이브지", "4G": "포지", "3D": "쓰리디",
    "4K": "포케이", "2아웃": "투 아웃", "1아웃": "원 아웃", "3.1절": "삼일절",
    "6.25 전쟁": "육이오 전쟁", "Wi-Fi": "와이파이", "WiFi": "와이파이", "OK": "오케이",
}  # fmt: skip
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
    "%p": "퍼센트포인트", "hPa": "헥토파스칼", "μg": "마이크로그램", "μg/m³": "마이크로그램",
    "µg/m³": "마이크로그램", "km²": "제곱킬로미터", "m³": "세제곱미터", "cc": "씨씨",
    "Mbps": "메가비피에스", "MHz": "메가헤르츠", "mAh": "밀리암페어시", "bpm": "비피엠",
}  # fmt: skip
_UNITS_WITH_PREFIX = {
    "km/h": ("시속", "킬로미터"), "m/s": ("초속", "미터"),
    "°F": ("화씨", "도"), "℉": ("화씨", "도"),
}  # fmt: skip
_SIGNS = {
    "×": "곱하기",
    "÷": "나누기",
    "+": "더하기",
    "=": "는",
    "&": "앤드",
    "@": "골뱅이",
    "≈": "약",
}
_LETTERS = (
    "에이 비 씨 디 이 에프 지 에이치 아이 제이 케이 엘 엠 엔 오 피 큐 알 에스 티 유 브이 더블유 "
    "엑스 와이 지"
).split()
_COUNTER = rf"(?!{any_of(_SINO_COUNTERS)})(?:{any_of(_NATIVE_COUNTERS)}|{_TIMES})"
_RANGED = rf"{_COUNTER}|[시월일분초년도만억층]|°C|℃"  # said after both ends of a range
_PER = {"월": "월", "년": "연", "일": "하루", "시간": "시간당", "개": "개당", "인": "일 인당"}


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
    written, counter, before = found[1], found[2], _before(found)
    is_age_group = counter == "대" and written[1:] == "0" and not _follows(before, _MACHINES)
    largest = 0 if is_age_group else 20 if counter == "시간" else _LARGEST_NATIVE
    return f"{_native(written, largest)} {counter}"


def _before(found: re.Match[str]) -> str:
    return found.string[max(0, found.start() - 20) : found.start()]


def _follows(before: str, nouns: str) -> bool:
    return bool(re.search(rf"(?:{nouns})[이가은는을를도]? ?$", before))


def _label(found: re.Match[str]) -> str:
    """With the next of the same counter, as in 1권부터 3권까지."""
    if _follows(_before(found), _THINGS):
        return found[0]
    return re.sub(rf"(\d+) ?(?={_LABEL})", lambda m: f"{_sino(m[1])} ", found[0])


def _counted_after_noun(found: re.Match[str]) -> str:
    is_count = _follows(_before(found), _COUNTS_AFTER[found[2]])
    return f"{_native(found[1], 10)} {found[2]}" if is_count else found[0]


def _unit(found: re.Match[str]) -> str:
    return found[1] + agreeing(_UNITS[found[2]], found[3])


def _clock(found: re.Match[str]) -> str:
    parts = zip(found.groups(), "시분초", strict=True)
    return " ".join(f"{int(part)}{unit}" for part, unit in parts if unit == "시" or int(part or 0))


def _fraction(found: re.Match[str]) -> str:
    is_counted = re.match(_COUNTER, found.string[found.end() : found.end() + 8])
    return f"{_sino(found[2])} 분의 {_sino(found[1])}{' ' * bool(is_counted)}"


def _range(found: re.Match[str]) -> str:
    first, last, unit = found[1], found[2], found[3] or ""
    is_own_scale = unit in ("만", "억") and len(first) > len(last)  # 5000~1만
    return f"{first}{'' if is_own_scale else unit}에서 {last}{unit}"


_SIGN_RULE: Rule = (any_of(_SIGNS), lambda m: f" {_SIGNS[m[0]]} ")
_INITIALS_RULE: Rule = (
    r"(?<![A-Za-z])(?<![A-Za-z] )[A-Z]{1,5}(?![A-Za-z]| [A-Za-z])",
    lambda m: "".join(_LETTERS[ord(letter) - ord("A")] for letter in m[0]),
)
_WORD_RULES: tuple[Rule, ...] = (
    (r"\([一-鿿 ]+\)|[一-鿿]", ""),  # Hanja glosses a word that is already in Hangul
    (rf"(?<![A-Za-z\d.])(?:{any_of(_AS_SAID)})(?![A-Za-z\d])", lambda m: _AS_SAID[m[0]]),
)
_NUMBER_RULES: tuple[Rule, ...] = (
    (any_of(FRACTION_SIGNS), lambda m: f" {FRACTION_SIGNS[m[0]]}"),
    (
        r"(?<!\d)(\d{4})[-./] ?(0?[1-9]|1[0-2])[-./] ?([0-3]?\d)(?!\d)(?:\.(?!$))?",
        r"\1년 \2월 \3일",
    ),
    (r"(?<![\d/])(0?[1-9]|1[0-2])/([0-3]?\d)(?=에|까지|부터| ?\(.\))", r"\1월 \2일"),
    (r"(?<=\d일) ?\(([월화수목금토일])\)", r" \1요일"),
    (
        r"(?<!\d)(\d\d?)·(\d\d?)(?= ?(?:절|전쟁|운동|혁명|민주|사건|광복))",
        lambda m: _digits(m[1] + m[2]),
    ),
    (r"(?<![A-Za-z])D-(?=\d)", "디 마이너스 "),
    (r"(?<!\d)([12])\+1(?!\d| ?[=은는])", lambda m: f"{'원' if m[1] == '1' else '투'} 플러스 원"),
    (r"(?<![\w)])(?<!\d )\+(?=\d)", "플러스 "),
    (
        r"(?<![\d-])(?:0\d{1,2}-\d{3,4}|1[5-8]\d\d)-\d{4}(?![\d년-])",
        lambda m: ", ".join(map(_digits, m[0].split("-"))),
    ),
    (r"(?<!\d)(?:119|112)(?=에|로|를| 신고)", lambda m: _digits(m[0])),
    (
        r"((?:번호|코드|뒷자리|끝자리)(?:[은는가]|:)? ?)(\d{4,})(?![.,-]?\d)",
        lambda m: m[1] + _digits(m[2]),
    ),
    (r"(?<=\d)-(?=\d+ ?번지?(?:[^가-힣]|[에예입을이으]| 버스|$))", "의 "),
    (r"(?<![\d-])(\d{1,3})-(?=\d{1,3}(?:으?로| 승| 패| 무| 완| 역전))", r"\1대"),
    (rf"(?<![\d-])({NUMBER})[-–](?={NUMBER} ?(?:{_RANGED}))", r"\1~"),
    (r"(?<!\d)([01]?\d|2[0-4]):([0-5]\d)(?::([0-5]\d))?(?!\d)", _clock),
    (rf"({NUMBER}) ?~ ?(-?{NUMBER})({_RANGED})?", _range),
    (r"(?<=\d)( ?[^\s\d~]{0,6}) ?~ ?", r"\1에서 "),
    (rf"({NUMBER} ?[만천]? ?원)/(월|년|일|시간|개|인)", lambda m: f"{_PER[m[2]]} {m[1]}"),
    (rf"({any_of(_MONEY)}) ?({NUMBER}){PARTICLE}", lambda m: m[2] + agreeing(_MONEY[m[1]], m[3])),
    (
        rf"((?<!\w)[-−])?({NUMBER}) ?({any_of(_UNITS_WITH_PREFIX)})",
        lambda m: "{0} {2}{3}{1}".format(*_UNITS_WITH_PREFIX[m[3]], m[1] or "", m[2]),
    ),
    (rf"({NUMBER}) ?({any_of(_UNITS)})(?![A-Za-z]){PARTICLE}", _unit),
    (rf"(?<!\w)[-−](?={NUMBER} ?도)", "영하 "),
    (r"(?<!\w)[-−](?=\d)", "마이너스 "),
    (r"(?<=\d) - (?=\d)", " 빼기 "),
    (r"(?<![\d/])([1-4])/4(?= ?분기)", lambda m: f"{_sino(m[1])}사"),
    (r"(?<![\d/])(1\d\d)/(?=\d\d(?!\d))", r"\1에 "),  # a blood pressure
    (rf"(?<![\d/])(?<!\d )1/2 ?(?={_COUNTER})", "반 "),
    (r"(?<![\d/])(\d{1,3})/(\d{1,3})(?![\d/])", _fraction),
    (
        rf"({NUMBER}) ?([≺≻]) ?({NUMBER})",
        lambda m: f"{m[1]}, {m[3]}보다 {'작다' if m[2] == '≺' else '크다'}",
    ),
    (rf"([≺≻]) ?({NUMBER}[^\s.,이입예]*)", lambda m: f"{m[2]} {'미만' if m[1] == '≺' else '초과'}"),
    (r"(?<![\d.,])(\d{1,4}) ?번째", lambda m: spelled(m[1], "ko", "ordinal-native-count")),
    (r"(?<![\d.,])0?6 ?월", "유월"),
    (r"(?<![\d.,])10 ?월", "시월"),
    (r"(?<![\d.,])0?(\d\d?) ?월", lambda m: f"{_sino(m[1])}월"),
    (r"(?<![\d.,])0(\d)(?=[일시분초])", r"\1"),
    (rf"(?<![가-힣])제({NUMBER})", lambda m: f"제{_sino(m[1])} "),
    (r"(?<![\d.,])(\d{1,3}) ?(?:대|:) ?(?=\d)", lambda m: f"{_sino(m[1])} 대 "),  # a score
    (
        rf"(?<![\d.,])\d{{1,3}} ?{_LABEL}(?={_AS_LABEL})(?:[가-힣]{{0,2}} \d{{1,3}}{_LABEL})?",
        _label,
    ),
    (rf"((?:시즌|시리즈|복음|창세기|시편) )(\d+)(?={_LABEL})", lambda m: f"{m[1]}{_sino(m[2])} "),
    (
        rf"({NUMBER}) ?({any_of(_COUNTS_AFTER)})(?![간기계]| ?(?:뒤|후|전|동안))",
        _counted_after_noun,
    ),
    (
        r"((?:하루|매일|매주|총|하루에|주일에|달에|년에) )(\d+) ?번(?! ?(?:버스|출구|째))",
        lambda m: f"{m[1]}{_native(m[2])} 번",
    ),
    (rf"({NUMBER}) ?({_COUNTER})", _counted),
    (rf"({NUMBER}) ?시(?!리즈|즌)", lambda m: f"{_native(m[1], 12)} 시"),
    (r"(?<![\d.,])1(?=[만천백])", ""),
    _INITIALS_RULE,
    (
        rf"({NUMBER})(?=[십백천만억조]|(?:은|는|을|를|이|가|과|와|에|로|으로|입니|보다|의|예요)"
        r"(?!터|트|인분))",
        lambda m: _sino(m[1]),
    ),
    (rf"({NUMBER})(?=[가-힣A-Za-z])", lambda m: _sino(m[1]) + " "),
    (NUMBER, lambda m: _sino(m[0])),
)


def spelled_out(text: str) -> str:
    text = rewritten(text, _WORD_RULES)
    if has_number(text):
        text = rewritten(text, _NUMBER_RULES)
    return rewritten(text, (_SIGN_RULE, _INITIALS_RULE, ("~", " ")))
