import numpy as np
import pyarrow as pa
import pytest

from simulator.errors import InputError
from simulator.history import History
from simulator.reading import ReadOptions, assemble, parse_events, read_table

LIFECYCLE = "product,machine,lifecycle,timestamp\n"


def happenings(story):
    return "".join(f"D1,press,{step.replace(' ', ',@')}\n" for step in story.split(", "))


def test_an_open_row_is_in_work_and_a_bad_one_is_set_aside(read, trace):
    reading = read("D1,saw,@08:00,@08:10\nD2,saw,@08:10,\nD3,saw,,2025-13-45 00:00:00\n")
    assert trace(reading.log) == ["D1 saw 08:00 08:10", "D2 saw 08:10 -"]
    (row,) = reading.rejected
    assert str(row).endswith(
        "log.csv, line 4, column end: '2025-13-45 00:00:00' is not a time like 2025-04-30 08:00"
    )
    assert (reading.rows_read, reading.rejected_count) == (3, 1)


@pytest.mark.parametrize(
    ("row", "column", "reason"),
    [
        (" ,saw,@08:00,@08:10", "product", "blank"),
        ("D2,,@08:00,@08:10", "machine", "blank"),
        ("D2,saw,NULL,", "start", "no time"),
        ("D2,saw,@08:10,@08:00", "end", "before the start"),
        ("product,machine,start,end", "start", "not a time"),
        ("D2,saw,@08:00,@08:10,oak", None, "5 cells"),
    ],
)
def test_each_fault_has_its_column_and_reason(read, row, column, reason):
    (rejected,) = read(f"D1,saw,@08:00,@08:10\n{row}\n").rejected
    assert (rejected.line, rejected.column) == (3, column)
    assert reason in rejected.reason


def test_a_log_of_mostly_bad_rows_is_refused(read):
    with pytest.raises(InputError, match=r"20 of 21 rows.*line 3, column start: 'soon'"):
        read("D1,saw,@08:00,\n" + "D2,saw,soon,\n" * 20)


@pytest.mark.parametrize(
    ("story", "jobs"),
    [
        ("start 08:00, complete 08:05, start 09:00, complete 09:07", ["08:00 08:05", "09:00 09:07"]),
        ("complete 08:05, start 08:00", ["08:00 08:05"]),
        ("complete 08:00, start 08:00", ["08:00 08:00"]),
        ("start 08:00, start 08:05, complete 08:05, complete 08:09", ["08:00 08:05", "08:05 08:09"]),
        ("start 08:00, start 09:00, complete 09:07", ["08:00 -", "09:00 09:07"]),
        ("complete 07:00, start 08:00, complete 08:05", ["- 07:00", "08:00 08:05"]),
        ("start 08:00, suspend 08:05, resume 09:00, complete 09:07", ["08:00 08:05", "09:00 09:07"]),
        ("SCHEDULE 07:00, assign 07:30, START 08:00, COMPLETE 08:05", ["07:00 08:00 08:05"]),
        ("schedule 07:00, complete 08:05, schedule 09:00", ["07:00 - 08:05", "09:00 - -"]),
        ("schedule 07:00, start 08:00, schedule 08:04, complete 08:05", ["07:00 08:00 08:05", "08:04 - -"]),
        ("schedule 07:00, withdraw 07:10, start 08:00, ate_abort 08:05", ["- 08:00 08:05"]),
        ("start 08:00, inspected 08:02, complete 08:05", ["08:00 08:05"]),
    ],
)
def test_lifecycle_rows_become_jobs(read, trace, story, jobs):
    assert trace(read(happenings(story), header=LIFECYCLE).log) == [f"D1 press {job}" for job in jobs]


def test_a_lifecycle_of_unknown_words_means_ends_and_says_so(read, trace):
    reading = read(happenings("OK 08:00, NOK 09:00"), header=LIFECYCLE)
    assert trace(reading.log) == ["D1 press - 08:00", "D1 press - 09:00"]
    assert "read as ends" in reading.notes[0]


def test_logs_of_only_ends_or_only_starts_keep_every_row(read, trace):
    rows = "D1,saw,@08:00\nD1,saw,@08:02\n"
    assert trace(read(rows, header="product,machine,end\n").log) == ["D1 saw - 08:00", "D1 saw - 08:02"]
    assert trace(read(rows, header="product,machine,start\n").log) == ["D1 saw 08:00 -", "D1 saw 08:02 -"]


@pytest.mark.parametrize("later", ["D1,saw,@08:00,@08:10", "D1,saw,,@08:10"])
def test_a_later_row_completes_an_open_one(read, trace, later):
    assert trace(read(f"D1,saw,@08:00,\n{later}\nD1,saw,@08:00,\n").log) == ["D1 saw 08:00 08:10"]


def test_only_rows_equal_in_every_column_are_duplicates(read):
    rows = ["D1,oven,@10:00,@11:00,Ann", "D2,oven,@10:00,@11:00,Ann", "D1,oven,@10:00,@11:00,Bo"]
    reading = read("\n".join([*rows, rows[0], rows[1]]), header="product,machine,start,end,worker\n")
    assert (len(reading.log), reading.duplicates) == (3, 2)


def test_ids_that_differ_in_case_are_kept_apart_and_pointed_out(read):
    reading = read("D1,saw,@08:00,\nD2,saw,@08:05,\nd1,press,@08:10,\n")
    assert len(reading.log.products) == 3
    assert reading.notes[0].endswith("different products: D1 and d1.")


def test_steps_are_numbers(read):
    log = read(
        "D1,drill,@08:00,0030\nD1,saw,@08:00,10\nD1,press,@08:00,OP20\n", header="product,machine,end,step\n"
    ).log
    assert log.step.tolist() == [30, 10, 20]


def test_grouped_machines_are_one_pool(read):
    rows = "D1,saw,@08:00,P2\nD1,p1,@08:10,\nD2,P2,@08:10,paint\n"
    reading = read(
        rows, header="product,machine,end,next_machine\n", groups={"presses": ["P1", "P2"], "x": ["y"]}
    )
    assert History(reading.log).pools.members == {"presses": ("P1", "P2"), "saw": ("saw",)}
    assert reading.notes[-1].endswith("no machine of these groups: x.")


def test_a_quantity_counts_only_when_named(read):
    rows, header = "D1,saw,@08:00,40\nD2,saw,@08:10,\n", "product,machine,end,quantity\n"
    unnamed = read(rows, header=header)
    assert (unnamed.log.quantity, unnamed.attributes) == (None, ["quantity"])
    named = read(rows, header=header, columns={"quantity": "quantity"})
    assert History(named.log).visits.weight.tolist() == [40, 1]
    listed = read(rows, "product,Pieces\nD2,7\nD1,5\n", header=header, columns={"quantity": "pieces"})
    assert listed.log.quantity.tolist() == [40, 7]


def test_an_arrival_after_the_start_is_no_negative_wait(read, trace):
    log = read("D1,saw,@08:05,@08:00,@08:10", header="product,machine,arrival,start,end\n").log
    assert trace(log) == ["D1 saw 08:00 08:00 08:10"]


@pytest.mark.parametrize("seed", range(5))
def test_pieces_in_any_order_with_repeats_give_the_jobs_that_were_done(trace, seed):
    random, options = np.random.default_rng(seed), ReadOptions()
    jobs, lines = set(), []
    for product in range(8):
        for times in np.sort(random.choice(60, 12, replace=False)).reshape(4, 3):
            machine = random.choice(["saw", "press"])
            jobs.add(f"D{product} {machine} " + " ".join(f"08:{minute:02}" for minute in times))
            for word, minute in zip(("schedule", "start", "complete"), times, strict=True):
                lines.append(f"D{product},{machine},{word},2025-04-30 08:{minute:02}\n")
    pieces = np.array_split(random.permutation(lines + lines[:9]), 7)
    rows = [parse_events(read_table((LIFECYCLE + "".join(piece)).encode()), options).rows for piece in pieces]
    stored = pa.Table.from_pylist([row for piece in rows for row in piece.to_pylist()])
    for assembled in (assemble(rows, None, options), assemble(stored, None, options)):
        assert sorted(trace(assembled.log)) == sorted(jobs)
        assert assembled.duplicates == 9


def test_no_rows_make_an_empty_log():
    nothing = parse_events(read_table(b"product,machine,end\n"), ReadOptions()).rows
    for rows in (nothing, None):
        log = assemble(rows, None, ReadOptions()).log
        assert (len(log), len(log.products), log.machines) == (0, 0, ())
