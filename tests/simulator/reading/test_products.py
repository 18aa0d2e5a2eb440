import numpy as np
import pyarrow as pa
import pytest

from simulator.errors import InputError
from simulator.reading import ReadOptions, assemble_products, load_plan, parse_products, read_plan


def column(cells, header="size", **options):
    table = pa.table({"product": [f"D{number}" for number in range(len(cells))], header: cells})
    options = ReadOptions(**options)
    values = assemble_products(parse_products(table, options).rows, options).attributes[header].astype(object)
    return values.where(values.notna(), None).tolist()


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["800", "900", " ", "n/a", "#DIV/0!"], [800, 900, None, None, None]),
        (["1,5", "2", "-0,25", "1.234,5"], [1.5, 2, -0.25, 1234.5]),
        (["1,234.5", "8.0E+02", "+3", "(4)", "5-", "\u22126"], [1234.5, 800, 3, -4, -5, -6]),
        (["1\u00a0970", "800"], [1970, 800]),
        (["1.970", "2.1"], [1.97, 2.1]),
        (["800 mm", "900mm"], [800, 900]),
        (["800"] * 60 + ["ask Jan"], [800] * 60 + [None]),
        (["Oak.", "oak ", "oak", "red  OAK", "red oak"], ["oak", "oak", "oak", "red  OAK", "red  OAK"]),
        (["m\u00e9l\u00e8ze", "me\u0301le\u0300ze"], ["m\u00e9l\u00e8ze"] * 2),
    ],
)
def test_cells_are_read_as_people_mean_them(cells, values):
    assert column(cells) == values


@pytest.mark.parametrize(
    "cells",
    [
        ["007", "7"],
        ["None", "NA", "null"],
        ["1E5", "2E5"],
        ["12345678901234567", "12345678901234568"],
        ["101"] * 60 + ["101A"],
        ["80 cm", "800 mm"],
        ["1,970", "2,100"],
        ["1.970", "800"],
        ["m", "M"],
    ],
)
def test_codes_and_unclear_numbers_stay_as_written(cells):
    assert column(cells) == cells


def test_the_decimal_mark_can_be_set_and_a_code_column_is_text():
    assert column(["1,970", "2,100"], decimal=",") == [1.97, 2.1]
    assert column(["10", "20"], header="ColourCode") == ["10", "20"]


def test_ids_times_outcomes_and_what_varies_are_no_attributes(read):
    header = "product,machine,end,colour,width,tag,ordered,Scrap Qty,Operator,heat,grade,spare\n"
    rows = "".join(
        f"D{n},saw,@08:00,Red,800,T{n},2025-04-0{n % 9 + 1},0,Ann,20,,\n"
        f"D{n},press,@09:00,red,{('', 'n/a', '800.0')[n % 3]},T{n},,0,Ann,{20 + (n % 3 == 0)},A,\n"
        for n in range(30)
    )
    reading = read(rows, header=header)
    assert reading.attributes == ["colour", "width"]
    assert list(reading.log.context) == ["Operator", "grade"]
    assert {name: why.split(":")[0].split(",")[0] for name, why in reading.left_out.items()} == {
        "tag": "an id",
        "ordered": "a time",
        "Scrap Qty": "an outcome",
        "spare": "empty",
        "heat": "varies within 10 products",
    }
    chosen = read(rows, header=header, include=["HEAT"], exclude=["colour"])
    assert chosen.attributes == ["width"] and "heat" in chosen.log.context


def test_the_products_file_is_joined_by_id(read):
    products = "product,batch,core\nD9,B9,foam\nD2,B1,foam\nD1,B1,solid\nD2,B2,chipboard\nTotal,,\n"
    reading = read("D1,saw,@08:00,\nD2,saw,@08:10,\nD3,saw,@08:20,\n", products)
    found = reading.log.products
    assert found.ids[reading.log.product].tolist() == ["D1", "D2", "D3"]
    assert (found.ids.tolist(), found.batch.tolist()[:2]) == (["D2", "D1", "D3"], ["B2", "B1"])
    assert found.attributes["core"].cat.categories.tolist() == ["solid", "chipboard"]
    assert found.attributes["core"].cat.codes.tolist() == [1, 0, -1]
    assert "repeats an id in 1 row" in reading.notes[0]
    assert "lacks 1 of the log's 3 products, such as 'D3'" in reading.notes[1]


def test_a_products_file_with_other_ids_is_an_error(read):
    with pytest.raises(InputError, match="No product of the log, such as '007'"):
        read("007,saw,@08:00,\n", "product,core\n7,solid\n")


def test_a_plan_keeps_its_order_and_its_rows():
    text = (
        b"Week 18\nProduct;Lot;Qty;Due date;Core\nD9;B2;5;30.04.2025;foam\n\nD1;B1;1;;solid\nD1;B1;1;;solid\n"
    )
    plan = load_plan(text)
    assert (plan.products.ids.tolist(), plan.products.batch.tolist()) == (["D9", "D1"], ["B2", "B1"])
    assert plan.products.quantity.tolist() == [5, 1]
    np.testing.assert_equal(plan.products.due, [np.datetime64("2025-04-30", "s").astype(float), np.nan])
    assert plan.rows.take([1, 0]).to_pydict()["Due date"] == [None, "30.04.2025"]


def test_a_plan_takes_names_types_and_spellings_from_the_history():
    learnt = {"edge": ["101", "C7"], "width": float, "material": ["oak"], "lock": ["latch"]}
    plan = load_plan(
        b"product,EDGE,Width ,material,remark\nD1,101,800,OAK,x\nD2,102,wide,teak,y\n", learnt=learnt
    )
    assert plan.products.attributes.fillna({"width": -1}).to_dict("list") == {
        "edge": ["101", "102"],
        "width": [800, -1],
        "material": ["oak", "teak"],
    }
    assert any("'wide'" in note for note in plan.notes)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"product,core\nD1,foam\nD1,solid\n", "line 3, column product: 'D1' is planned twice"),
        (b"product,core\nD1,foam\n,solid\n", "line 3, column product: the product is blank"),
        (b"product,core\n", "no rows"),
    ],
)
def test_planned_work_is_never_dropped_in_silence(text, message):
    with pytest.raises(InputError, match=message):
        read_plan(text)


def test_a_plan_counts_by_its_quantity_only_if_the_history_would_have():
    text, named = b"product,Qty\nD1,40\n", ReadOptions(columns={"quantity": "Qty"})
    assert load_plan(text, learnt={"Qty": float}).products.quantity is None
    assert load_plan(text, named, {"Qty": float}).products.quantity.tolist() == [40]


def test_the_log_describes_the_products_that_the_products_file_leaves_out(read):
    rows = "D1,saw,@08:00,B1,oak\nD2,saw,@08:10,B2,ash\nD3,saw,@08:20,B3,oak\n"
    listed = "product,batch,Wood\nD3,B9,pine\nD2,,\n"
    products = read(rows, listed, header="product,machine,end,batch,wood\n").log.products
    assert sorted(zip(products.ids, products.batch, products.attributes["Wood"], strict=True)) == [
        ("D1", "B1", "oak"),
        ("D2", "B2", "ash"),
        ("D3", "B9", "pine"),
    ]
