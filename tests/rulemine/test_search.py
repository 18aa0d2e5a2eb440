from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest

from rulemine.bitsets import pack, pack_common, sizes_of, unpack
from rulemine.search import Itemsets, Missing, count, projection, search, shortest, sparse, union


def brute_force(held, blank, weights, share, kind, max_length):
    tallies = {}
    for size in range(1, len(held) + 1):
        for itemset in combinations(range(len(held)), size):
            hits, blanks = (int(weights @ rows[list(itemset)].all(axis=0)) for rows in (held, blank))
            if hits and hits >= share * (int(weights.sum()) - blanks):
                tallies[itemset] = (hits, blanks)

    def is_kept(itemset):
        longer = [tuple(sorted({*itemset, item})) for item in range(len(held)) if item not in itemset]
        supersets = [tallies[other] for other in longer if other in tallies]
        return {"frequent": True, "closed": tallies[itemset] not in supersets, "maximal": not supersets}[kind]

    return {key: tally for key, tally in tallies.items() if is_kept(key) and len(key) <= (max_length or 99)}


@pytest.mark.parametrize("kind", ["frequent", "closed", "maximal"])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("msc", [False, True])
def test_search_equals_brute_force(kind, weighted, msc):
    rng = np.random.default_rng(1)
    for _ in range(80):
        shape = rng.integers(1, 8), rng.choice([1, 3, 8, 20, 64, 65, 200])
        blank = rng.random(shape) < rng.choice([0, 0.3], (shape[0], 1)) * msc
        held = (rng.random(shape) < rng.choice([0.3, 0.7, 0.95, 1], (shape[0], 1))) & ~blank
        weights = rng.integers(0, 9, shape[1]) if weighted else np.ones(shape[1], int)
        share, max_length = Fraction(int(rng.integers(1, 9)), 10), rng.choice([None, None, 1, 2, 3])
        total = int(weights.sum())
        found = search(
            pack(held),
            1 if msc else -(-share * total // 1),
            max_length,
            kind=kind,
            weights=weights if weighted else None,
            missing=Missing(pack(blank), total, float(share)) if msc else None,
        )
        expected = brute_force(held, blank, weights, share, kind, max_length)
        assert sorted(zip(found, zip(found.counts, found.blanks, strict=True), strict=True)) == sorted(
            expected.items()
        )
        assert found.complete


@pytest.mark.parametrize(
    ("kind", "expected"), [("frequent", 2**16 - 2), ("closed", 2**16 - 2), ("maximal", 16)]
)
def test_results_and_candidates_may_outgrow_their_first_buffers(kind, expected):
    found = search(pack(~np.eye(16, dtype=bool)), 1, kind=kind)
    assert len(set(found)) == len(found) == expected
    assert (found.counts == 16 - found.lengths).all()


def test_long_maximal_itemsets_are_found_without_visiting_their_subsets():
    found = search(pack(~np.eye(60, dtype=bool)), 1, kind="maximal")
    assert found.complete
    assert found.lengths.tolist() == [59] * 60


def test_limit_is_inclusive():
    bits = pack(~np.eye(5, dtype=bool))
    assert search(bits, 1, limit=30).complete
    stopped = search(bits, 1, limit=29)
    assert not stopped.complete
    assert len(stopped) <= 29


def test_past_the_limit_the_shortest_itemsets_are_kept():
    bits = pack(np.ones((24, 30), bool))
    found = shortest(lambda length: search(bits, 1, length, limit=1000), None)
    assert (len(found), found.complete) == (24 + 276, False)


def test_no_items_or_no_rows_give_no_itemsets():
    for shape in [(0, 5), (5, 0), (0, 0)]:
        bits = pack(np.ones(shape, bool))
        found = search(bits, 1)
        assert (list(found), found.complete, count(bits, found).tolist()) == ([], True, [])


@pytest.mark.parametrize("rows", [1, 7, 8, 9, 63, 64, 65, 1003])
@pytest.mark.parametrize("order", ["C", "F"])
def test_packing_the_common_items_equals_packing_all_and_choosing(rows, order):
    held = (
        np.random.default_rng(rows).random((9, rows))
        < np.linspace(1, 0, 9)[[4, 0, 8, 1, 7, 2, 6, 3, 5], None]
    )
    common = held.sum(axis=1) > rows // 2
    places, bits = pack_common(np.array(held, order=order), rows // 2 + 1)
    assert places.tolist() == np.flatnonzero(common).tolist()
    assert (bits == pack(held[common])).all()


def test_counts_and_union_in_other_rows_equal_numpy():
    held = np.random.default_rng(2).random((6, 70_001)) < 0.3
    itemsets = [(0, 1), (2,), (1, 3, 5)]
    rows = np.array([held[list(itemset)].all(axis=0) for itemset in itemsets])
    assert count(pack(held), Itemsets.of(itemsets)).tolist() == rows.sum(axis=1).tolist()
    assert (unpack(union(pack(held), Itemsets.of(itemsets)), 70_001) == rows.any(axis=0)).all()


@pytest.mark.parametrize("kind", ["frequent", "closed", "maximal"])
@pytest.mark.parametrize("weighted", [False, True])
def test_skipping_rare_pairs_in_a_sparse_table_loses_nothing(kind, weighted, monkeypatch):
    rng = np.random.default_rng(3)
    bits = pack(rng.random((700, 4000)) < 0.3 / np.arange(1, 701)[:, None] + 0.001)
    weights = rng.integers(0, 4, 4000) if weighted else None
    assert sparse.partners(bits, sizes_of(bits), 3, weights).any()
    quick = search(bits, 3, kind=kind, weights=weights)
    monkeypatch.setattr(sparse, "MOST_ITEMS", 0)
    plain = search(bits, 3, kind=kind, weights=weights)
    assert dict(zip(quick, quick.counts, strict=True)) == dict(zip(plain, plain.counts, strict=True))


@pytest.mark.parametrize("kind", ["frequent", "closed", "maximal"])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("msc", [False, True])
def test_shortening_the_bitsets_below_an_item_changes_nothing(kind, weighted, msc, monkeypatch):
    rng = np.random.default_rng(4)
    shape = 26, 5003
    blank = rng.random(shape) < rng.choice([0, 0.3], (26, 1))
    held = (rng.random(shape) < np.linspace(0.1, 0.7, 26)[:, None]) & ~blank
    held[3], blank[3] = np.arange(5003) < 2048, False  # whole words, and empty ones
    held[25] |= held[2]
    weights = rng.integers(0, 4, 5003) if weighted else None
    missing = Missing(pack(blank), 5003 if weights is None else weights.sum(), 0.02) if msc else None

    def tallies():
        found = search(pack(held), 1 if msc else 100, kind=kind, weights=weights, missing=missing)
        return list(zip(found, found.counts.tolist(), found.blanks.tolist(), strict=True))

    assert projection.spare_words(5003 // 64)
    shortened = tallies()
    monkeypatch.setattr(projection, "LEAST_WORDS", 10**9)
    assert shortened == tallies()
