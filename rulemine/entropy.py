"""Cutting numbers where that tells their classes apart (Fayyad and Irani 1993)."""

import numpy as np

from rulemine.arrays import Floats, Ints

_MOST_CLASSES = 600  # 3 to a much higher power would overflow


def entropy_edges(numbers: Floats, labels: Ints, bins: int) -> Floats:
    """Return the last value below each cut. The most informative come first, while each pays for itself."""
    values, codes = np.unique(numbers, return_inverse=True)
    counts = np.zeros((len(values), labels.max(initial=0) + 1))
    np.add.at(counts, (codes, labels), 1)
    splits = {(0, len(values)): _best_split(counts)}  # by the start and end of each part
    cuts: list[int] = []
    while len(cuts) < bins - 1:
        start, end = max(splits, key=splits.__getitem__)
        gain, place = splits.pop((start, end))
        if not gain:
            break
        cut = start + place
        cuts.append(cut)
        splits[start, cut] = _best_split(counts[start:cut])
        splits[cut, end] = _best_split(counts[cut:end])
    return values[[cut - 1 for cut in cuts]]


def _best_split(counts: Floats) -> tuple[float, int]:
    """Return the bits gained by the best split of counts[value, class], or 0 if too few, and its place."""
    if len(counts) < 2:
        return 0.0, 0
    whole = counts.sum(axis=0)
    below = np.cumsum(counts, axis=0)[:-1]
    remaining = _information(below) + _information(whole - below)
    best = int(remaining.argmin())
    gain = float(_information(whole) - remaining[best])
    pays = gain > _price(whole, below[best], whole - below[best])
    return (gain if pays else 0.0), best + 1


def _price(whole: Floats, below: Floats, above: Floats) -> float:
    """Return the bits that it takes to describe a split (minimum description length)."""

    def code_book(side: Floats) -> float:
        return float(np.count_nonzero(side) * _information(side) / side.sum())

    classes = min(int(np.count_nonzero(whole)), _MOST_CLASSES)
    choices = np.log2(whole.sum() - 1) + np.log2(3.0**classes - 2)
    return float(choices - code_book(whole) + code_book(below) + code_book(above))


def _information(counts: Floats) -> Floats:
    """Return the entropy in bits of each row of class counts, times its size."""
    shares = np.maximum(counts, 1e-300) / counts.sum(axis=-1, keepdims=True)
    return np.asarray(-(counts * np.log2(shares)).sum(axis=-1))
