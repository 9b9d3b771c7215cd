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

# The cause and the remedy, in English and then in Korean.
_ADVICE = {
    Rejection.INVALID_AUDIO: (
        "The recording could not be read. Use an undamaged audio file, or record again.",
        "녹음을 읽을 수 없습니다. 손상되지 않은 오디오 파일을 쓰거나 다시 녹음해 주세요.",
    ),
    Rejection.TOO_SHORT: (
        "The recording is too short. Record a whole sentence or more.",
        "녹음이 너무 짧습니다. 한 문장 이상을 녹음해 주세요.",
    ),
    Rejection.TOO_QUIET: (
        "The recording is too quiet. Check that the microphone is not muted, and come closer.",
        "소리가 너무 작습니다. 마이크가 음소거되지 않았는지 확인하고 더 가까이에서 말해 주세요.",
    ),
    Rejection.TOO_LOUD: (
        "The recording is so loud that it is distorted. Move back, or turn the microphone down.",
        "소리가 너무 커서 찌그러졌습니다. 마이크에서 조금 떨어지거나 입력 음량을 낮춰 주세요.",
    ),
    Rejection.AUDIO_BIAS: (
        "The microphone's signal has an electrical fault (a DC offset). "
        "Plug it in again, or use another.",
        "마이크 신호에 전기적 이상(DC 오프셋)이 있습니다. 다시 연결하거나 다른 마이크를 써 주세요.",
    ),
    Rejection.NO_SPEECH: (
        "Only background sound was heard. Stop the noise or move away from it, and speak up.",
        "주변 소리만 들렸습니다. 소음을 끄거나 소음에서 떨어진 뒤 더 크게 말해 주세요.",
    ),
    Rejection.INSUFFICIENT_SPEECH: (
        "Too little speech was heard. Start at once, and keep speaking to the end.",
        "말소리가 너무 적습니다. 녹음이 시작되면 바로 말하고 끝까지 읽어 주세요.",
    ),
    Rejection.TOO_NOISY: (
        "Background noise covers the voice. Find a quieter place, or come closer.",
        "주변 소음이 목소리를 가립니다. 더 조용한 곳으로 가거나 마이크에 가까이 와 주세요.",
    ),
    Rejection.MULTIPLE_SPEAKERS: (
        "A second voice was heard. Record alone, with any television or radio off.",
        "다른 목소리가 함께 들렸습니다. TV나 라디오를 끄고 혼자 녹음해 주세요.",
    ),
    Rejection.SPOOF_SUSPECTED: (
        "This sounds like a played or synthetic voice. Speak into the microphone yourself.",
        "재생되었거나 합성된 목소리로 들립니다. 마이크에 직접 말해 주세요.",
    ),
    Rejection.DUPLICATE_RECORDING: (
        "This recording has been used already. Make a new one.",
        "이미 사용한 녹음입니다. 새로 녹음해 주세요.",
    ),
    Rejection.SENTENCE_MISMATCH: (
        "The words differ from the sentences. Read them exactly as they are shown.",
        "말한 내용이 문장과 다릅니다. 화면에 나온 그대로 읽어 주세요.",
    ),
    Rejection.INCONSISTENT_SPEAKER: (
        "This voice does not match the other recordings. "
        "The same person must make them all, in their usual voice.",
        "다른 녹음과 목소리가 다릅니다. 모두 같은 사람이 평소 목소리로 녹음해 주세요.",
    ),
    Rejection.CHALLENGE_FAILED: (
        "The words were not heard in time, in the same voice. Say all five yourself, in order.",
        "제시간에 같은 목소리로 단어가 들리지 않았습니다. 다섯 단어를 순서대로 직접 말해 주세요.",
    ),
    Rejection.ALREADY_ENROLLED: (
        "This voice is already enrolled. If you are someone else, enrol as a different person.",
        "이미 등록된 목소리입니다. 다른 분이라면 다른 사람으로 등록해 주세요.",
    ),
    Rejection.TOO_FEW_SETS: (
        "There is too little speech. Give five recordings of a few sentences, "
        "more short ones, or one of at least 30 seconds.",
        "말소리가 부족합니다. 몇 문장짜리 녹음 다섯 개, 더 많은 짧은 녹음, "
        "또는 30초 이상의 녹음 하나가 필요합니다.",
    ),
    Rejection.TIMED_OUT: (
        "Nothing was recorded for too long, so the enrolment ended. Please start again.",
        "오랫동안 녹음이 없어 등록이 끝났습니다. 처음부터 다시 시작해 주세요.",
    ),
}


def advice(code: Rejection, language: str = "en") -> str:
    """What to tell the person, in Korean for "ko" and otherwise in English."""
    return _ADVICE[code][language == "ko"]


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
