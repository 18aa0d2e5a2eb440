import gzip
import time

import pytest

HEAD = "product,machine,start,end\n"


def row(number):
    return f"D{number},saw,2026-03-02 08:{number:02}:00,2026-03-02 08:{number:02}:30\n"


def rows(first, last):
    return "".join(map(row, range(first, last)))


@pytest.fixture
def watched(make_rig, tmp_path, monkeypatch):
    rig, ahead_s = make_rig(sources=[{"kind": "folder", "path": str(tmp_path)}]), [0]
    monkeypatch.setattr("daemon.sources.folder.monotonic", lambda: time.monotonic() + ahead_s[0])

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
