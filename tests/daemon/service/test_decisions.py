"""The service reads every delivery as it read the first."""

HEAD = "Work Order,Manufacturing Order,Workstation,Start,End,Status\n"


def rows(first, count, machine="Frézka č.1", status="Done"):
    return "".join(
        f"Řezání dílů,MO{number},{machine},"
        f"2026-03-02 08:{number:02}:00,2026-03-02 08:{number:02}:30,{status}\n"
        for number in range(first, first + count)
    )


def test_a_code_page_holds_for_later_pieces_and_across_a_restart(make_rig):
    rig = make_rig()
    rig.post("events", (HEAD + rows(0, 50)).encode("cp1250"))
    rig.restart()
    for first, count in ((50, 3), (53, 1)):
        rig.post("events", (HEAD + rows(first, count).replace("Řezání dílů", "x")).encode("cp1250"))
    rig.post("events", (HEAD + rows(54, 1)).encode())
    assert [(one["machine"], one["visits"]) for one in rig.get("machines")] == [("Frézka č.1", 55)]


def test_a_declared_charset_is_honoured_and_an_unknown_one_refused(make_rig):
    rig, body = make_rig(), (HEAD + rows(0, 1, "Piła")).encode("iso8859-2")
    for charset, status in (("klingon", 400), ("ISO-8859-2", 200)):
        headers = {"content-type": f"text/csv; charset={charset}"}
        assert rig.client.post("/api/v1/events", content=body, headers=headers).status_code == status
    assert rig.get("machines")[0]["machine"] == "Piła"


def test_a_later_cancellation_takes_a_row_back_and_a_planned_row_moves_no_clock(make_rig):
    rig = make_rig()
    rig.post("events", HEAD + rows(0, 3, "saw"))
    rig.post("events", HEAD + rows(1, 1, "saw", "Cancelled") + rows(40, 1, "saw", "Ready"))
    assert rig.machine("saw")["visits"] == 2
    assert rig.get("status")["event_time"] == "2026-03-02T08:02:30+00:00"


def test_the_unit_of_a_duration_is_that_of_the_first_delivery(make_rig):
    rig, head = make_rig(), "order,machine,start,duration\n"
    rig.post(
        "events", head + "A,saw,2026-03-02 08:00,10\nB,saw,2026-03-02 08:10,20\nC,saw,2026-03-02 08:30,5\n"
    )
    rig.post("events", head + "D,saw,2026-03-02 09:00,2\n")
    assert rig.get("status")["event_time"] == "2026-03-02T09:02:00+00:00"


def test_what_init_decided_holds_for_a_first_delivery_of_one_row(make_rig):
    rig = make_rig(reading={"decided": {"unstarted": ["Open"]}})
    for number, status in enumerate(("Open", "Done")):
        rig.post("events", HEAD + rows(number, 1, "saw", status))
    assert rig.machine("saw")["visits"] == 1
