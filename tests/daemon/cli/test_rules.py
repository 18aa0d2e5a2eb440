import csv
import json

import pytest

DOORS = """\
Product;Line;Wood;Width;Glazed
001;classic;oak;80,5;TRUE
002;classic;oak;80,5;TRUE
003;classic;oak;80,5;FALSE
004;modern;ash;90;TRUE
;;;;
005;classic;;;
=2+3;modern;ash;90;FALSE
"""


@pytest.fixture
def doors(tmp_path):
    (tmp_path / "doors.csv").write_text(DOORS)
    return tmp_path / "doors.csv"


@pytest.fixture
def mine(queuewatch, doors):
    def run(*options):
        said = queuewatch(
            "rules", doors, "--min-support", 0.3, "--min-confidence", 0.5, *options, "--json", "-"
        )
        assert said.status == 0, said.err
        return json.loads(said.out)

    return run


def ids(result):
    """Rules by a short name, such as `Line Glazed>Wood`; of several, the first."""
    return {
        ">".join(
            " ".join(one["attribute"] for one in rule[side]) for side in ("antecedent", "consequent")
        ): rule["id"]
        for rule in sorted(result["rules"], key=lambda rule: rule["count"])
    }


def test_itemsets_as_json_and_in_words(queuewatch, mine, doors):
    closed = mine("--itemsets", "closed", "--exclude", "width")["itemsets"]
    assert closed[0] == {"items": ["Line=classic"], "count": 4, "support": 4 / 6}
    assert {"items": ["Line=classic", "Wood=oak", "Glazed"], "count": 2, "support": 2 / 6} in closed
    assert {"items": ["Wood=oak"], "count": 3, "support": 3 / 5} in mine("--itemsets", "frequent", "--msc")[
        "itemsets"
    ]
    assert "Line=classic, Wood=oak, Width=80.5" in queuewatch("rules", doors, "--itemsets", "closed").out
    assert [path.name for path in doors.parent.iterdir()] == ["doors.csv"]


def test_transactions_weights_and_bins(queuewatch, tmp_path):
    def itemsets(name, text, *options):
        (tmp_path / name).write_text(text)
        said = queuewatch("rules", tmp_path / name, "--itemsets", "maximal", *options, "--json", "-")
        return {" ".join(one["items"]): one["count"] for one in json.loads(said.out)["itemsets"]}

    assert itemsets("a.dat", "oak glass\noak glass\noak lock\nlock\n") == {"oak glass": 2, "oak lock": 1}
    table = "width,pieces\n10,5\n20,2\n90,3\n"
    assert itemsets("b.csv", table, "--weights", "pieces", "--bins", 2) == {
        "width=10..55": 7,
        "width=55..90": 3,
    }
    table = "width,time\n" + "10,low\n20,high\n90,high\n" * 9
    assert itemsets("c.csv", table, "--bins", 2, "--target", "time") == {
        "width=10..15 time=low": 9,
        "width=15..90 time=high": 18,
    }


def test_rules_have_every_measure_and_are_pruned_unless_told_not_to(mine):
    result = mine()
    rule = next(one for one in result["rules"] if one["id"] == ids(result)["Line>Wood"])
    assert rule == {
        "id": rule["id"],
        "antecedent": [{"attribute": "Line", "values": ["classic"]}],
        "consequent": [{"attribute": "Wood", "values": ["oak"]}],
        "count": 3,
        "support": 0.5,
        "confidence": 0.75,
        "lift": 1.5,
        "pcs": 0.5,
        "all_confidence": 0.75,
        "cross_support": 0.75,
        "verdict": None,
        "note": "",
    }
    assert len(result["rules"]) < len(mine("--no-prune")["rules"]) == result["found"]


def test_a_dismissal_is_remembered_prunes_super_consequents_and_can_be_undone(queuewatch, mine, doors):
    before = mine()
    short, longer = ids(before)["Line>Wood"], ids(before)["Line>Wood Width"]
    mine("--dismiss", short, "--note", "also in [bold]pine")
    after = mine()
    assert not {short, longer} & {rule["id"] for rule in after["rules"]}
    assert [(one["id"], one["verdict"], one["note"]) for one in after["verdicts"]] == [
        (short, "dismissed", "also in [bold]pine")
    ]
    assert (
        f"{short} dismissed if Line is classic then Wood is oak (also in [bold]pine)"
        in queuewatch("rules", doors).out
    )
    assert mine("--undo", short) == before


def test_a_verdict_on_a_range_survives_a_table_that_grows(mine, doors):
    rule = ids(mine("--bins", 2))["Line>Width"]
    mine("--bins", 2, "--dismiss", rule)
    doors.write_text(DOORS + "007;classic;oak;82;TRUE\n")
    assert rule in {one["id"] for one in mine("--bins", 2, "--no-prune")["rules"]}


def test_filling_changes_only_blanks_and_spells_them_like_the_column(mine, doors, tmp_path):
    rule = ids(mine())["Line>Wood Width Glazed"]
    mine("--accept", rule)
    fills = mine("--fill", tmp_path / "filled.csv")["fills"]
    assert [(one["line"], one["attribute"], one["rule"]) for one in fills] == [
        (7, name, rule) for name in ("Wood", "Width", "Glazed")
    ]
    expected = DOORS.replace("005;classic;;;", "005;classic;oak;80,5;TRUE").replace("=2", "'=2")
    rows = [row for row in csv.reader((tmp_path / "filled.csv").read_text().splitlines()) if any(row)]
    assert rows == [line.split(";") for line in expected.splitlines() if line.strip(";")]
    assert doors.read_text() == DOORS


def test_a_remark_among_numbers_is_not_filled_over(queuewatch, mine, doors, tmp_path):
    doors.write_text("line,width\n" + "classic,800\n" * 99 + "classic,ask Sales\nclassic,n/a\n")
    said = queuewatch(
        "rules", doors, "--accept", ids(mine())["line>width"], "--fill", tmp_path / "filled.csv"
    )
    assert "'ask Sales'" in said.err
    assert "1 blank filled" in said.out
    assert (tmp_path / "filled.csv").read_text().splitlines()[-2:] == [
        '"classic","ask Sales"',
        '"classic","800"',
    ]


def test_one_lot_has_too_many_rules_so_the_short_ones_are_given(queuewatch, doors):
    doors.write_text(",".join(f"a{number}" for number in range(24)) + ("\n" + ",".join("x" * 24)) * 30)
    said = queuewatch("rules", doors)
    assert "up to 3 items" in said.err
    assert said.out.startswith(f"{276 * 2 + 2024 * 6:,} rules")
    assert queuewatch("rules", doors, "--max-length", 24).status == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--min-support 20", "--min-support is 20.0; it must be above 0 and at most 1"),
        ("--min-support 0", "above 0 and at most 1"),
        ("--bins 0", "--bins is 0"),
        ("--limit 5", "limit of 5 itemsets"),
        ("--exclude colour", "no column 'colour'"),
        ("--weights wood", "weights must be numbers"),
        ("--accept 123", "no rule has the id 123"),
        ("--undo 123", "no verdict"),
        ("--note why", "goes with a verdict"),
        ("--target Line", "add --bins"),
        ("--itemsets closed --fill out.csv", "leave out --itemsets"),
        ("--fill out.csv", "no rule is accepted"),
        ("--fill doors.csv", "would destroy"),
        ("--verdicts doors.csv --dismiss 123", "not a verdicts file"),
    ],
)
def test_bad_input_gets_one_message_and_changes_nothing(queuewatch, doors, monkeypatch, options, message):
    monkeypatch.chdir(doors.parent)
    said = queuewatch("rules", "doors.csv", *options.split())
    assert said.status == 2
    assert message in said.err
    assert {path.name: path.read_text() for path in doors.parent.iterdir()} == {"doors.csv": DOORS}
