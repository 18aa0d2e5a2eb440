import pytest

HEAD = "row_id,product,machine,start,end\n"
FIRST = "1,D1,saw,@08:00,@08:05\n"


@pytest.mark.parametrize(
    "later",
    ["D1,press,@08:00,@08:05", "D2,saw,@08:00,@08:05", "D1,saw,@08:00,@08:09", "D1,saw,@08:30,@08:35"],
)
def test_a_row_id_corrects_the_machine_the_product_or_the_time_and_can_put_it_back(read, trace, later):
    corrected = f"{FIRST}1,{later}\n"
    assert trace(read(corrected, header=HEAD).log) == [later.replace(",", " ").replace("@", "")]
    assert trace(read(corrected + FIRST, header=HEAD).log) == ["D1 saw 08:00 08:05"]


@pytest.mark.parametrize(
    "rows",
    [
        FIRST + "1,D1,press,@08:06,@08:09\n",  # another machine's export
        FIRST + "1,D2,saw,@08:06,@08:09\n",  # a table whose ids restart
        FIRST + "1,D1,saw,@16:00,@16:05\n",  # the next shift's, with batches numbered from 1 too
        FIRST + "1,D1,saw,@08:05,@08:10\n",  # the next part of the job
        FIRST + "1,D1,saw,@08:10,@08:15\n1,D1,saw,@08:20,@08:25\n",  # a client that always says 1
        "1,D1,saw,@08:00,@08:00\n1,D1,press,@08:00,@08:00\n",  # two machines within a minute
    ],
)
def test_a_row_id_that_comes_with_other_work_erases_nothing(read, rows):
    assert len(read(rows, header=HEAD).log) == rows.count("\n")


@pytest.mark.parametrize("exact_first", [True, False])
@pytest.mark.parametrize("ends_only", [True, False])
def test_the_same_rows_without_their_seconds_count_once(read, trace, exact_first, ends_only):
    def rows(seconds):
        start = "" if ends_only else "@08:{0:02}" + seconds
        return "".join(
            ("{0},D{0},saw," + start + ",@09:{0:02}" + seconds + "\n").format(n) for n in range(12)
        )

    exact, cut = rows(":41"), rows("")
    reading = read(exact + cut if exact_first else cut + exact, header=HEAD)
    assert trace(reading.log, "%M:%S") == trace(read(exact, header=HEAD).log, "%M:%S")
    assert reading.duplicates == 12


def test_a_piece_that_happens_to_end_on_the_minute_is_kept(read):
    rows = "".join(f"D1,saw,@08:{second // 60:02}:{second % 60:02}\n" for second in range(0, 600, 10))
    assert len(read(rows, header="product,machine,end\n").log) == 60
