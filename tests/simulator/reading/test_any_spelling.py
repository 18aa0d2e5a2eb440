"""A log comes back the same however it was saved, and no bytes end in a traceback."""

import csv
import io
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from hypothesis import example, given, settings
from hypothesis import strategies as st

from simulator.errors import InputError
from simulator.reading import ReadOptions, assemble, decide, parse_events, read_log, read_table

MACHINES = ("Frézka č. 1", 'lis "B", velký', "pila; malá")
FORMS = (
    "%Y-%m-%dT%H:%M:%S",
    "%d.%m.%Y %H:%M:%S",
    "%m/%d/%Y %I:%M:%S %p",
    "%d-%b-%y %H:%M:%S",
    "%Y%m%d%H%M%S",
)
SAVED = st.fixed_dictionaries(
    {
        "delimiter": st.sampled_from(",;\t|"),
        "lineterminator": st.sampled_from(["\n", "\r\n", "\r"]),
        "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    }
)
ENCODINGS = st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1250"])
SECONDS = st.lists(st.integers(1, 4000), min_size=12, max_size=36)


def jobs_of(seconds):
    time, jobs = datetime(2025, 5, 19, 6, tzinfo=UTC), []
    for number, length in enumerate(seconds):
        jobs.append((f"Z{number // 3}", MACHINES[number % 3], time, time + timedelta(seconds=length)))
        time += timedelta(seconds=length + 60)
    return jobs


def saved(jobs, dialect, form, encoding):
    text = io.StringIO()
    rows = [(order, machine, f"{start:{form}}", f"{end:{form}}") for order, machine, start, end in jobs]
    csv.writer(text, **dialect).writerows([("Order", "Machine", "Start", "End"), *rows])
    return text.getvalue().encode(encoding)


def listed(log):
    times = ([datetime.fromtimestamp(time, UTC) for time in one] for one in (log.start, log.end))
    return list(
        zip(log.products.ids[log.product], (log.machines[one] for one in log.machine), *times, strict=True)
    )


@settings(max_examples=60)
@given(SECONDS, SAVED, st.sampled_from(FORMS), ENCODINGS, st.integers(1, 11))
def test_a_log_reads_back_equal_whole_or_in_pieces(tmp_path_factory, seconds, dialect, form, encoding, cut):
    jobs, options = jobs_of(seconds), ReadOptions(encoding="cp1250")
    path = tmp_path_factory.mktemp("saved") / "log.csv"
    path.write_bytes(saved(jobs, dialect, form, encoding))
    assert listed(read_log(path, options=options).log) == jobs
    tables = [read_table(saved(part, dialect, form, encoding), options) for part in (jobs[:cut], jobs[cut:])]
    options = decide(tables[0], options).options
    assert listed(assemble([parse_events(one, options).rows for one in tables], None, options).log) == jobs


SEEDS = (
    b"Order,Line,Machine,Start,End,Status,Qty\nA,1,saw,2025-05-19 06:00,2025-05-19 06:10,Done,4\n"
    b"A,2,press,2025-05-19 06:05,2025-05-19 06:30,Cancelled,-4\nB,1,saw,19 May 2025 07:00,,Ready,1.5\n",
    b"Job;Station;Date;Clock in;Duration\nA;saw;19.5.2025;6,75;12\n"
    b";press;19.5.2025;7,50;0:30\nB;saw;20.5.2025;8;3\n",
    b"Pedido,Saw start,Saw end,Press in,Press out\nA,2025-05-19 06:00,2025-05-19 06:10,2025-05-19 07:00,\n",
    b'{"case": "A", "activity": "saw start", "time": "2025-05-19T06:00Z"}\n'
    b'{"case": "A", "activity": "saw end", "time": 1747634700, "size": {"a": [1]}}\n',
    b'<log><trace><event><string key="concept:name" value="saw"/><date key="time:timestamp" '
    b'value="2025-05-19T06:00:00"/></event></trace><event/></log>',
)
EDITS = st.lists(
    st.tuples(
        st.integers(0, 200),
        st.integers(0, 12),
        st.sampled_from([b"", b",", b"\n", b'"', b"0", b"-", b"\xe8", b"+", b"{", b" "]),
    ),
    max_size=5,
)


@settings(max_examples=400)
@given(st.sampled_from(SEEDS), EDITS)
@example(b"product,machine,end\n,,\n", [])
def test_damaged_bytes_end_in_a_log_or_a_clear_error(tmp_path_factory, content, edits):
    for place, dropped, added in edits:
        content = content[: place % len(content)] + added + content[place % len(content) + dropped :] or b" "
    path = tmp_path_factory.getbasetemp() / "damaged.txt"
    path.write_bytes(content)
    with suppress(InputError):
        assert len(read_log(path).log) > 0
