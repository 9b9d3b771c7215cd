"""The signal checks on one enrolment set. Measuring is apart from judging."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from voxken.audio.speech import DetectedSpeech
from voxken.core.audio import SAMPLE_RATE, Audio, spans_where
from voxken.core.enrolment import GateLimits, Rejection

_FRAME = 0.02
_FLOOR_SHARE = 0.2
_ABOVE_FLOOR = 1.25**2  # in power: more than steady noise varies from frame to frame
_BELOW_OVERALL = 0.1**2
_CONFIRMED = 0.5
_TINY = 1e-10


@dataclass(frozen=True, slots=True)
class SignalLevels:
    duration: float
    rms: float
    peak: float
    clipped_ratio: float
    dc_offset: float
    speech_seconds: float
    longest_run: float
    snr_db: float


_RULES: tuple[tuple[Rejection, Callable[[SignalLevels, GateLimits], bool]], ...] = (
    (Rejection.TOO_SHORT, lambda seen, limit: seen.duration < limit.min_seconds),
    (Rejection.TOO_QUIET, lambda seen, limit: seen.rms < limit.min_rms),
    (Rejection.TOO_LOUD, lambda seen, limit: seen.clipped_ratio > limit.max_clipped_ratio),
    (Rejection.AUDIO_BIAS, lambda seen, limit: seen.dc_offset > limit.max_dc_offset),
    (Rejection.NO_SPEECH, lambda seen, _: seen.speech_seconds == 0),
    # Before the amount of speech: noise hides speech, and then the noise is the cause.
    (Rejection.TOO_NOISY, lambda seen, limit: seen.snr_db < limit.min_snr_db),
    (
        Rejection.INSUFFICIENT_SPEECH,
        lambda seen, limit: seen.speech_seconds < limit.min_speech_seconds,
    ),
    (Rejection.INSUFFICIENT_SPEECH, lambda seen, limit: seen.longest_run < limit.min_run_seconds),
)


def broken_rule(levels: SignalLevels, limits: GateLimits) -> Rejection | None:
    return next((code for code, is_broken in _RULES if is_broken(levels, limits)), None)


def is_short(seconds: float, speech_seconds: float, limits: GateLimits) -> bool:
    """Too little for a set by itself."""
    return seconds < limits.min_seconds or speech_seconds < limits.min_speech_seconds


def limits_for(
    levels: SignalLevels, limits: GateLimits, *, is_added: bool, may_be_short: bool
) -> GateLimits:
    """`limits`, eased for a recording that need not carry a new profile by itself."""
    if is_added:
        limits = replace(limits, min_rms=limits.min_added_rms)
    if not (may_be_short and is_short(levels.duration, levels.speech_seconds, limits)):
        return limits
    # A brief command has no pause, so the room's echo of it is measured as noise.
    has_no_pause = is_added and levels.duration < limits.min_seconds
    return replace(
        limits,
        min_seconds=limits.min_clip_seconds,
        min_speech_seconds=limits.min_clip_speech_seconds,
        min_run_seconds=0,
        min_snr_db=0 if has_no_pause else limits.min_snr_db,
    )


def measure(audio: Audio, speech: DetectedSpeech, limits: GateLimits) -> SignalLevels:
    """`speech` is `find_speech(audio)`."""
    size = round(_FRAME * SAMPLE_RATE)
    samples = np.pad(audio.samples, (0, max(0, size - len(audio.samples))))
    offset = float(samples.mean())
    power = (
        np.square(samples[: len(samples) // size * size] - offset).reshape(-1, size).mean(axis=1)
    )
    # Digital silence from an editor or a muted start says nothing of the room's noise.
    live = np.sort(power[power > _TINY])
    floor = float(live[: max(1, int(len(live) * _FLOOR_SHARE))].mean()) if len(live) else _TINY

    is_confirmed = np.zeros(len(power), bool)
    if speech.is_present:
        frames = ((np.arange(len(power)) + 0.5) * _FRAME / speech.step).astype(int)
        is_confirmed = speech.probabilities.take(frames, mode="clip") > _CONFIRMED
    is_loud = power > max(floor * _ABOVE_FLOOR, float(power.mean()) * _BELOW_OVERALL)
    runs = [span.seconds for span in spans_where(is_confirmed & is_loud, _FRAME)]
    signal = float(power[is_confirmed].mean()) - floor if is_confirmed.any() else floor
    return SignalLevels(
        duration=audio.seconds,
        rms=audio.rms,
        peak=float(np.abs(samples).max()),
        clipped_ratio=float(np.mean(np.abs(samples) >= limits.clip_level)),
        dc_offset=abs(offset),
        speech_seconds=sum(runs),
        longest_run=max(runs, default=0.0),
        snr_db=float(10 * np.log10(max(signal, _TINY) / floor)),
    )
