import gzip
import time
from pathlib import Path

import pytest

from daemon.service.intake import Intake

HEAD = "product,machine,start,end\n"


def row(number):
    return f"D{number},saw,2026-03-02 08:{number:02}:00,2026-03-02 08:{number:02}:30\n"


def rows(first, last):
    return "".join(map(row, range(first, last)))


@pytest.fixture
def watched(make_rig, tmp_path, monkeypatch):
    rig, ahead_s = make_rig(sources=[{"kind": "folder", "path": str(tmp_path)}]), [0]
    monkeypatch.setattr("daemon.sources.folder.file.monotonic", lambda: time.monotonic() + ahead_s[0])

    def poll():
        """Look twice, with a rest in between, and return the number of events."""
        for _ in range(2):
            rig.service.jobs["source folder"].run()
            ahead_s[0] += 5
        assert rig.service.jobs["source folder"].error is None
        return rig.get("status")["events"]

    rig.poll = poll
    return rig


def append(path, text):
    with path.open("ab") as file:
        file.write(text if isinstance(text, bytes) else text.encode())


def source(rig):
    return rig.get("status")["sources"][1]


def test_a_log_that_is_half_written_grows_is_rotated_and_dropped_again_counts_each_row_once(
    watched, tmp_path
):
    log, counts = tmp_path / "log.csv", []
    for text in (HEAD[:11], HEAD[11:], rows(0, 3) + row(3)[:-4], row(3)[-4:] + rows(4, 6)):
        append(log, text)
        counts.append(watched.poll())
    watched.restart()
    append(log, rows(6, 8))
    counts.append(watched.poll())
    assert (source(watched)["duplicates"], source(watched)["rejected"]) == (0, 0)
    append(log, row(8))
    log.rename(tmp_path / "log.csv.1")
    append(log, HEAD + rows(9, 30))
    counts.append(watched.poll())
    (tmp_path / "again.csv.gz").write_bytes(gzip.compress((HEAD + rows(0, 31)).encode()))
    assert [*counts, watched.poll()] == [0, 0, 3, 6, 8, 30, 31]
    assert watched.machine("saw")["visits"] == 31


@pytest.mark.parametrize("cut", [5, 17, 33, 64])
def test_where_the_writer_pauses_makes_no_difference(watched, tmp_path, cut):
    noted = rows(0, 5).replace("\n", ',"two\r\nlines"\r\n')
    text = (
        "Export of hall 2\r\n\r\n" + HEAD.replace("\n", ",note\r\n") + noted + "D9,saw,never,,\r\n"
    ).encode()
    for first in range(0, len(text), cut):
        append(tmp_path / "log.csv", text[first : first + cut])
        watched.poll()
    assert watched.poll() == 5
    rejections = [one for one in watched.get("journal")["rejections"] if one["line"]]
    assert [(one["file"], one["line"], one["column"]) for one in rejections] == [("log.csv", 14, "start")]


def test_a_last_row_without_a_line_end_counts(watched, tmp_path):
    append(tmp_path / "log.csv", HEAD + rows(0, 3).rstrip())
    append(tmp_path / "more.jsonl", '{"product": "J1", "machine": "saw", "end": "2026-03-02T09:00"}')
    assert watched.poll() == 4
    append(tmp_path / "log.csv", "\n" + row(3))
    append(
        tmp_path / "more.jsonl", '\n{"product": "J2", "machine": "saw", "end": "2026-03-02T09:01"}\n{"prod'
    )
    assert (watched.poll(), source(watched)["rejected"]) == (6, 0)


def test_a_file_rewritten_in_place_is_read_again(watched, tmp_path):
    (tmp_path / "log.csv").write_text(HEAD + rows(0, 3))
    watched.poll()
    (tmp_path / "log.csv").write_text(HEAD + row(7) + rows(1, 4))
    assert watched.poll() == 5


def test_files_are_told_apart_by_name_and_a_bad_one_stops_no_other(watched, tmp_path):
    (tmp_path / "Products.csv").write_text("product;Dveře\nD0;dub\nD1;jasan\n", "utf-16")
    (tmp_path / "plan-monday.csv").write_text("product,wood\nD7,oak\n")
    (tmp_path / "plant-log.csv").write_text(HEAD + rows(0, 2))
    (tmp_path / "broken.csv").write_text("a,b\n1,2\n")
    (tmp_path / "upload.csv.part").write_text(HEAD + rows(5, 9))
    assert (watched.poll(), watched.poll()) == (2, 2)
    assert (source(watched)["accepted"], source(watched)["rejected"]) == (5, 1)
    assert "no product column" in watched.get("journal")["rejections"][0]["reason"]


def test_a_missing_folder_is_shown_as_down(make_rig, tmp_path):
    rig = make_rig(sources=[{"kind": "folder", "path": str(tmp_path / "share")}])
    rig.service.jobs["source folder"].run()
    assert source(rig)["state"] == "down" and "share" in source(rig)["error"]
    assert rig.client.get("/-/healthy").status_code == 200


def test_a_file_that_is_named_outright_is_followed_when_it_is_rotated(watched, tmp_path):
    watched.restart(sources=[{"kind": "folder", "path": str(tmp_path), "events": "log.csv"}])
    append(tmp_path / "log.csv.1", HEAD + rows(0, 3))
    append(tmp_path / "other.csv", HEAD + rows(3, 9))
    assert watched.poll() == 3


@pytest.mark.parametrize("name", ["planing.csv", "finished_products_log.csv", "unplanned.csv.gz"])
def test_a_log_is_told_by_its_columns_whatever_its_name(watched, tmp_path, name):
    text = (HEAD + rows(0, 3)).encode()
    append(tmp_path / name, gzip.compress(text) if name.endswith("gz") else text)
    assert watched.poll() == 3


def test_a_log_that_begins_as_a_bare_header_is_told_by_its_first_rows(watched, tmp_path):
    for text in (HEAD, rows(0, 3)):
        append(tmp_path / "products_done.csv", text)
        stored = watched.poll()
    assert stored == 3


def test_a_plan_with_machines_and_times_is_no_log(watched, tmp_path):
    append(tmp_path / "plan.csv", HEAD + rows(0, 3).replace("2026", "2096"))
    assert (watched.poll(), source(watched)["accepted"]) == (0, 3)
    append(tmp_path / "plan of last week.csv", HEAD + rows(3, 6))
    assert watched.poll() == 0 and "named as a plan" in watched.get("journal")["rejections"][0]["reason"]


@pytest.mark.parametrize(
    ("day", "reading"),
    [("02/03/2026", {"date_order": "dmy"}), ("2026*03*02", {"time_format": "%Y*%m*%d %H:%M:%S"})],
)
def test_a_file_that_was_refused_is_tried_again_with_new_settings(watched, tmp_path, day, reading):
    append(tmp_path / "log.csv", HEAD + rows(0, 3).replace("2026-03-02", day))
    assert (watched.poll(), watched.poll()) == (0, 0)
    refusals = source(watched)["rejected"]
    watched.restart()
    assert (watched.poll(), source(watched)["rejected"]) == (0, refusals)
    watched.restart(reading=reading)
    assert watched.poll() == 3


def test_a_file_whose_dates_were_unclear_is_read_once_another_shows_their_order(watched, tmp_path):
    append(tmp_path / "a.csv", HEAD + rows(0, 3).replace("2026-03-02", "02/03/2026"))
    watched.poll()
    append(tmp_path / "b.csv", HEAD + rows(3, 5).replace("2026-03-02", "13/03/2026"))
    assert watched.poll() == 5


def test_a_rewrite_at_the_top_of_a_large_file_is_read(watched, tmp_path):
    filler = "".join(row(number).replace("\n", f",{'x' * 100_000}\n") for number in range(1, 60)) * 3
    for machine, more in (("saw", ""), ("cut", row(0).replace("D0", "E0").replace("\n", ",\n"))):
        first = row(0).replace("saw", machine).replace("\n", ",\n")
        (tmp_path / "log.csv").write_text(HEAD.replace("\n", ",remark\n") + first + filler + more)
        watched.poll()
    assert watched.machine("cut")["visits"] == 1


@pytest.mark.parametrize("other", ["M1", "M34"])
def test_a_last_cell_that_was_half_written_leaves_no_trace(watched, tmp_path, other):
    line = "D{0},2026-03-02 08:0{0},{1}\n".format
    text = "product,end,machine\n" + line(0, "M5") + line(1, other) + line(2, "M5") + line(3, "M12")
    append(tmp_path / "log.csv", text[:-2])
    assert watched.poll() == 4
    append(tmp_path / "log.csv", text[-2:])
    assert watched.poll() == 4
    assert {one["machine"]: one["visits"] for one in watched.get("machines")} == {"M5": 2, other: 1, "M12": 1}


@pytest.mark.skipif(not Path("/proc/self/fd").is_dir(), reason="it lists open files as Linux does")
@pytest.mark.parametrize("name", ["log.csv", "log.csv.gz"])
def test_no_watched_file_is_open_while_its_rows_are_stored(watched, tmp_path, monkeypatch, name):
    held, take, text = [], Intake.take, (HEAD + rows(0, 3)).encode()

    def spy(*given, **named):
        held.extend(one.resolve() for one in Path("/proc/self/fd").iterdir())
        return take(*given, **named)

    monkeypatch.setattr(Intake, "take", spy)
    append(tmp_path / name, gzip.compress(text) if name.endswith("gz") else text)
    assert watched.poll() == 3 and tmp_path / name not in held
