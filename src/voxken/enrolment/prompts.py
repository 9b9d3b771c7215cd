"""What a person is asked to say during enrolment, and whether they said it."""

import secrets
import unicodedata
from difflib import SequenceMatcher

from voxken.core.enrolment import Rejection

SENTENCES = {
    "en": (
        ("Good morning, everyone.", "The sun is up.", "Open the window."),
        ("I like green tea.", "Please sit down.", "Dinner is ready."),
        ("The bus was late.", "We walked home.", "It began to rain."),
        ("Play some music.", "Make it louder.", "Thank you very much."),
        ("Where is my jacket?", "Check the kitchen.", "I found it."),
    ),
    "ko": (
        ("좋은 아침입니다.", "날씨가 맑아요.", "창문을 열어요."),
        ("녹차를 좋아해요.", "여기 앉으세요.", "저녁을 먹어요."),
        ("버스가 늦었어요.", "집까지 걸어요.", "비가 내립니다."),
        ("음악을 틀어 줘.", "소리를 키워 줘.", "정말 고마워요."),
        ("가방이 어디 있죠?", "부엌에 가 봐요.", "여기 있네요."),
    ),
}

_CHALLENGE_WORDS = {
    "en": "apple banana basket bicycle blanket bottle butterfly camera candle chicken chocolate "
    "coffee computer diamond dinosaur doctor elephant family forest garden guitar hospital island "
    "library market monkey mountain music ocean orange pencil picture planet potato purple rabbit "
    "rainbow river sandwich silver spider station summer teacher tiger umbrella window yellow",
    "ko": "가방 가족 강아지 거울 겨울 고양이 공원 구름 기차 나무 냉장고 노래 도서관 동물 "
    "딸기 라디오 무지개 바나나 바다 병원 비행기 사과 사진 선물 선생님 소금 시계 신문 아침 "
    "안경 여름 연필 영화 우산 운동 음악 의자 자동차 자전거 전화 지하철 친구 커피 컴퓨터 "
    "코끼리 피아노 하늘 학교",
}
_CHALLENGE_LENGTH = 5

_R = Rejection
_ADVICE = {
    (_R.NO_SPEECH, _R.TOO_SHORT, _R.INSUFFICIENT_SPEECH): (
        "Please read the sentences again.",
        "문장을 다시 읽어 주세요.",
    ),
    (_R.TOO_QUIET,): (
        "Come closer to the microphone and speak clearly.",
        "마이크에 더 가까이 와서 또렷하게 말해 주세요.",
    ),
    (_R.INCONSISTENT_SPEAKER, _R.MULTIPLE_SPEAKERS): (
        "Please record alone, with nobody else speaking.",
        "다른 사람의 목소리가 들어가지 않도록 혼자 녹음해 주세요.",
    ),
    (_R.INVALID_AUDIO, _R.TOO_LOUD, _R.AUDIO_BIAS, _R.TOO_NOISY): (
        "Find a quiet place and record again.",
        "조용한 곳에서 다시 녹음해 주세요.",
    ),
    (_R.SENTENCE_MISMATCH,): (
        "Read the sentences exactly as they are shown.",
        "화면에 나온 문장을 그대로 읽어 주세요.",
    ),
    (_R.CHALLENGE_FAILED,): (
        "Say the words yourself, as soon as they are shown.",
        "단어가 나오면 바로 본인이 직접 말해 주세요.",
    ),
    (_R.DUPLICATE_RECORDING,): (
        "Each set must be a new recording.",
        "같은 녹음은 다시 쓸 수 없습니다. 새로 녹음해 주세요.",
    ),
    (_R.SPOOF_SUSPECTED,): (
        "Speak into the microphone yourself, without playing a recording.",
        "녹음을 재생하지 말고 마이크에 직접 말해 주세요.",
    ),
    (_R.ALREADY_ENROLLED,): (
        "This voice is already enrolled. If you are someone else, enrol as a different person.",
        "이미 등록된 목소리입니다. 다른 분이라면 다른 사람으로 등록해 주세요.",
    ),
    (_R.TOO_FEW_SETS,): (
        "Give five recordings, or one of at least 30 seconds.",
        "녹음 다섯 개 또는 30초 이상의 녹음 하나가 필요합니다.",
    ),
    (_R.TIMED_OUT,): (
        "That took too long. Please start again.",
        "시간이 초과되었습니다. 처음부터 다시 시작해 주세요.",
    ),
}


def advice(code: Rejection, language: str = "en") -> str:
    """What to tell the person, in Korean for "ko" and otherwise in English."""
    return next(texts[language == "ko"] for codes, texts in _ADVICE.items() if code in codes)


def sentences(language: str, position: int) -> tuple[str, ...]:
    return SENTENCES[language][position % len(SENTENCES[language])]


def challenge(language: str) -> tuple[str, ...]:
    words = secrets.SystemRandom().sample(_CHALLENGE_WORDS[language].split(), _CHALLENGE_LENGTH)
    return (", ".join(words),)


def resemblance(asked: tuple[str, ...], heard: str) -> float:
    """From 0 to 1, by letters; Hangul is compared by jamo, so a near miss costs little."""
    first, second = (
        [c for c in unicodedata.normalize("NFKD", text).casefold() if c.isalnum()]
        for text in ("".join(asked), heard)
    )
    return SequenceMatcher(None, first, second, autojunk=False).ratio()
