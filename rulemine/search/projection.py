"""Shortening bitsets to the rows of one item, so that the search below that item compares fewer words.

numba caches this code within `eclat.walk`, so after a change here touch that file too.
"""

import numpy as np

from rulemine.arrays import Bits, Ints
from rulemine.bitsets import popcount
from rulemine.compiled import kernel

LEAST_WORDS = 64  # on shorter bitsets a node's own work outweighs its comparisons
LEAST_CANDIDATES = 16  # with fewer, the search below an item is too small to repay the work
MOST_SHARE = 0.5  # of the rows; an item that has more would save too little
_SHIFTS = 6  # of 1, 2, 4, 8, 16 and 32 places, which together move a bit any way within a word


def spare_words(words: int) -> int:
    """Return the room that a span of so many words needs for its projections."""
    return (int(MOST_SHARE * words) // 8 + 1) * 8 if words >= LEAST_WORDS else 0


@kernel
def project_spans(bits: Bits, chosen: int, items: Ints, whole: Ints, spans: Ints) -> bool:
    """Project the items and point `spans` at the result, if that pays. `whole` has the spans of all rows."""
    target = whole[-1, 1]
    if len(items) < LEAST_CANDIDATES or target == bits.shape[1]:
        return False
    for first, end in whole[:, :2]:
        rows = 0
        for word in bits[chosen, first:end]:
            rows += popcount(word)
        if rows > MOST_SHARE * 64 * (end - first):
            return False
    for span in range(len(spans)):
        spans[span, 0] = target
        target = _project(bits, chosen, items, whole[span, 0], whole[span, 1], target)
        spans[span, 1] = target
    return True


@kernel
def _project(bits: Bits, chosen: int, items: Ints, first: int, end: int, target: int) -> int:
    """Write the items' bits among the rows of `chosen`, closed up, from word `target`. Return the end.

    It reads the words first:end. Each is compressed as in Warren's Hacker's Delight, section 7-4.
    """
    kept = bits[chosen, first:end]
    moves = _moves(kept)
    starts = np.zeros(len(kept) + 1, np.uint64)  # the place of each word's first bit in the result
    for word in range(len(kept)):
        starts[word + 1] = starts[word] + np.uint64(popcount(kept[word]))
    words = (int(starts[-1]) // 512 + 1) * 8  # whole cache lines
    pieces = np.empty(len(kept), np.uint64)
    for item in items:
        _compress(bits[item, first:end], kept, moves, pieces)
        _join(pieces, starts, bits[item, target : target + words])
    return target + words


@kernel
def _moves(kept: Bits) -> Bits:
    """Return for each shift the bits of each word that it moves."""
    moves = np.empty((_SHIFTS, len(kept)), np.uint64)
    for word in range(len(kept)):
        mask = kept[word]
        gaps = ~mask << np.uint64(1)
        for step in range(_SHIFTS):
            odd = gaps  # becomes: the bits with an odd number of gaps below them
            for doubling in range(_SHIFTS):
                odd ^= odd << np.uint64(1 << doubling)
            moving = odd & mask
            moves[step, word] = moving
            mask = mask ^ moving | moving >> np.uint64(1 << step)
            gaps &= ~odd
    return moves


@kernel
def _compress(line: Bits, kept: Bits, moves: Bits, pieces: Bits) -> None:
    """Move the kept bits of each word to its low end."""
    for word in range(len(pieces)):
        piece = line[word] & kept[word]
        for step in range(_SHIFTS):
            moving = piece & moves[step, word]
            piece = piece ^ moving | moving >> np.uint64(1 << step)
        pieces[word] = piece


@kernel
def _join(pieces: Bits, starts: Bits, line: Bits) -> None:
    """Write each piece into a line from its start, and clear the rest of that."""
    line[:] = 0
    filling = np.uint64(0)
    for word in range(len(pieces)):
        place, shift = starts[word] >> np.uint64(6), starts[word] & np.uint64(63)
        filling |= pieces[word] << shift
        line[place] = filling
        spilt = pieces[word] >> np.uint64(1) >> (np.uint64(63) - shift)
        filling = spilt if starts[word + 1] >> np.uint64(6) > place else filling
    line[starts[-1] >> np.uint64(6)] = filling
