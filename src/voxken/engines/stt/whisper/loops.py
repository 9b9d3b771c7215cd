"""Telling a decoder that loops from a person who repeats a word."""

from dataclasses import dataclass

_LONGEST_PHRASE = 48
_FASTEST_WORD = 0.16  # seconds
_FASTEST_TOKEN = 0.05


@dataclass(frozen=True, slots=True)
class Repeat:
    """A phrase of `period` tokens said `times` in a row, at the end of the text so far."""

    period: int
    times: int

    @property
    def is_suspect(self) -> bool:
        """Rare in speech, so worth a second look."""
        return self.times >= (2 if self.period >= 8 else 3 if self.period >= 4 else 5)

    def fits_in(self, seconds: float) -> bool:
        """Whether anyone could say it so often, with that time from the first to the last."""
        return (self.times - 1) * max(_FASTEST_WORD, self.period * _FASTEST_TOKEN) <= seconds


def closing_repeat(tokens: list[int]) -> Repeat | None:
    """The repetition that covers most of the end of `tokens`."""
    best = None
    for period in range(1, min(_LONGEST_PHRASE, len(tokens) // 2) + 1):
        if tokens[-1] != tokens[-1 - period]:
            continue
        phrase, times = tokens[-period:], 1
        while tokens[-period * (times + 1) : -period * times] == phrase:
            times += 1
        if times > 1 and (best is None or period * times > best.period * best.times):
            best = Repeat(period, times)
    return best
