"""Sets of rows, 64 rows to a word."""

import numpy as np
from numpy.typing import NDArray

from rulemine.compiled import kernel

Bits = NDArray[np.uint64]
Ints = NDArray[np.int64]
Items = NDArray[np.int32]


def pack(mask: NDArray[np.bool_]) -> Bits:
    """Turn bool[items, rows] into uint64[items, words]. Bits past the last row are 0.

    >>> pack(np.array([[True, False, True]]))
    array([[5]], dtype=uint64)
    """
    rows = mask.shape[-1]
    octets = np.zeros((*mask.shape[:-1], words_for(rows) * 8), np.uint8)
    octets[..., : (rows + 7) // 8] = _octets(mask)
    return octets.view(np.uint64)


def unpack(bits: Bits, rows: int) -> NDArray[np.bool_]:
    """Undo `pack`."""
    octets = np.ascontiguousarray(bits).view(np.uint8)
    return np.unpackbits(octets, axis=-1, count=rows, bitorder="little").view(np.bool_)


def words_for(rows: int) -> int:
    return (rows + 63) // 64


def _octets(mask: NDArray[np.bool_]) -> NDArray[np.uint8]:
    if mask.ndim != 2 or mask.strides[1] <= mask.strides[0]:
        return np.packbits(np.ascontiguousarray(mask), axis=-1, bitorder="little")
    # A table stored row by row: packing first leaves an eighth as much to transpose.
    octets = np.zeros(((mask.shape[1] + 7) // 8, len(mask)), np.uint8)
    for bit in range(8):
        every_eighth = mask.T[bit::8]
        octets[: len(every_eighth)] |= every_eighth.view(np.uint8) * np.uint8(1 << bit)
    return octets.T


@kernel
def popcount(word: np.uint64) -> int:
    """Return the number of bits set in a word. The compiler knows this sum of halves as one instruction.

    >>> popcount(np.uint64(2**64 - 2))
    63
    """
    pairs = word - (word >> np.uint64(1) & np.uint64(0x5555555555555555))
    fours = (pairs & np.uint64(0x3333333333333333)) + (pairs >> np.uint64(2) & np.uint64(0x3333333333333333))
    octets = (fours + (fours >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return int(np.int64(octets * np.uint64(0x0101010101010101) >> np.uint64(56)))
