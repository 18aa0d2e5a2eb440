"""Sets of rows, 64 rows to a word."""

import numpy as np
from numpy.typing import NDArray

from rulemine.arrays import Bits, Ints, Mask
from rulemine.compiled import kernel


def pack(mask: Mask) -> Bits:
    """Turn bool[items, rows] into uint64[items, words]. Bits past the last row are 0.

    >>> pack(np.array([[True, False, True]]))
    array([[5]], dtype=uint64)
    """
    rows = mask.shape[-1]
    octets = np.zeros((*mask.shape[:-1], words_for(rows) * 8), np.uint8)
    octets[..., : (rows + 7) // 8] = _octets(mask)
    return octets.view(np.uint64)


def pack_common(mask: Mask, least: int) -> tuple[Ints, Bits]:
    """Return the places and the bitsets of those items of bool[items, rows] that have at least so many rows.

    >>> pack_common(np.array([[False, True], [True, True]]), 2)
    (array([1]), array([[3]], dtype=uint64))
    """
    if not mask.flags.c_contiguous or not mask.size:
        bits = pack(mask)
        places = np.flatnonzero(sizes_of(bits) >= least)
        return places, bits[places]
    cells = mask.view(np.uint8)
    cells.flags.writeable = False  # as pandas gives it, so that one compiled version serves
    bits = np.empty((len(mask), words_for(mask.shape[1])), np.uint64)
    places = np.empty(len(mask), np.int64)
    kept = _pack_common(cells, least, bits, places)
    return places[:kept], bits[:kept]


def unpack(bits: Bits, rows: int) -> Mask:
    """Turn bitsets over so many rows back into masks."""
    octets = np.ascontiguousarray(bits).view(np.uint8)
    return np.unpackbits(octets, axis=-1, count=rows, bitorder="little").view(np.bool_)


def words_for(rows: int) -> int:
    """Return how many words a bitset over so many rows has."""
    return (rows + 63) // 64


def sizes_of(bits: Bits) -> Ints:
    """Return the number of rows in each of some bitsets.

    >>> sizes_of(np.array([[5, 1], [0, 8]], np.uint64)).tolist()
    [3, 1]
    """
    return np.asarray(np.bitwise_count(bits).sum(axis=1, dtype=np.uint32), np.int64)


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


@kernel
def lowest_bit(word: np.uint64) -> int:
    """Return the place of the lowest bit that is set in a word.

    >>> lowest_bit(np.uint64(0b11000))
    3
    """
    return popcount((word - np.uint64(1)) & ~word)


@kernel
def _pack_common(cells: NDArray[np.uint8], least: int, bits: Bits, places: Ints) -> int:
    """Pack and count each line as fast as memory gives it, which is twice numpy's pace. Return those kept."""
    kept = 0
    whole = cells.shape[1] // 8
    for item in range(len(cells)):
        bits[kept, -1] = 0
        octets = bits[kept].view(np.uint8)
        eights = cells[item, : 8 * whole].view(np.uint64)
        for at in range(whole):
            octets[at] = _octet(eights[at])
        for row in range(8 * whole, cells.shape[1]):
            octets[whole] |= (cells[item, row] > 0) << row % 8
        size = 0
        for word in range(bits.shape[1]):
            size += popcount(bits[kept, word])
        places[kept] = item
        kept += size >= least
    return kept


@kernel
def _octet(eight: np.uint64) -> np.uint64:
    """Return a bit for each of eight bytes, set where the byte is not 0."""
    low = np.uint64(0x7F7F7F7F7F7F7F7F)
    tops = (((eight & low) + low) | eight) & ~low
    return tops * np.uint64(0x0002040810204081) >> np.uint64(56)


def _octets(mask: Mask) -> NDArray[np.uint8]:
    if mask.ndim != 2 or mask.strides[1] <= mask.strides[0]:
        return np.packbits(np.ascontiguousarray(mask), axis=-1, bitorder="little")
    # A table stored row by row: packing first leaves an eighth as much to transpose.
    octets = np.zeros(((mask.shape[1] + 7) // 8, len(mask)), np.uint8)
    for bit in range(8):
        every_eighth = mask.T[bit::8]
        octets[: len(every_eighth)] |= every_eighth.view(np.uint8) * np.uint8(1 << bit)
    return octets.T
