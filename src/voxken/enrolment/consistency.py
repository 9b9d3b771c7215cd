"""Finding the sets that are by one person, when some may not be. Pure."""

from collections.abc import Sequence

from voxken.core.audio import Floats
from voxken.speakers.references import lowest_pair_cosine


def largest_agreeing(embeddings: Sequence[Floats], min_pair_cosine: float) -> list[int]:
    """The indices, in order, of the largest group found in which every two sets agree.

    A group is grown from each set in turn. Of two as large, the one that began earlier wins.
    """
    best: list[int] = []
    for first in range(len(embeddings)):
        group: list[int] = []
        for index in dict.fromkeys((first, *range(len(embeddings)))):
            if lowest_pair_cosine([embeddings[n] for n in (*group, index)]) >= min_pair_cosine:
                group.append(index)
        best = max(best, sorted(group), key=len)
        if len(best) == len(embeddings):
            break
    return best
