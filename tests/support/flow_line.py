"""A calm flow line that works round the clock, as rows that a test can bend."""

import numpy as np
import pandas as pd

MONDAY = pd.Timestamp("2026-03-02")
ROUTE = ("saw", "press", "drill", "pack")


def hour(number, start=MONDAY):
    return start + pd.Timedelta(hours=number)


def flow_line(hours, name="P{}".format, slow=None, gap_s=60, start=MONDAY, route=None):
    """Return a product every `gap_s`, by end. `slow` and `route` take a product's number and its hour."""
    rng, free, rows = np.random.default_rng(0), {}, []
    for number in range(int(hours * 3600 / gap_s)):
        time = gap_s * (number + rng.uniform(0, 0.5))
        for machine in route(number, time / 3600) if route else ROUTE:
            begin = max(time + 5, free.get(machine, 0))
            factor = slow(number, machine, begin / 3600) if slow else 1
            time = free[machine] = begin + gap_s * rng.uniform(0.4, 0.9) * factor
            rows.append((name(number), machine, round(begin), round(time)))
    table = pd.DataFrame(rows, columns=["product", "machine", "start", "end"])
    times = {side: start + pd.to_timedelta(table[side], unit="s") for side in ("start", "end")}
    return table.assign(**times).sort_values("end", kind="stable", ignore_index=True)


def jam_at(machine, since, until):
    return lambda _, at, time: 5 if at == machine and since < time < until else 1


def replay(rig, rows, since, until, minutes=10, sent=None, start=MONDAY):
    """Post the rows that are `sent`, by default when they end, from one hour to another."""
    sent, step = rows["end"] if sent is None else sent, pd.Timedelta(minutes=minutes)
    for low in pd.date_range(hour(since, start), hour(until, start), freq=step, inclusive="left"):
        rig.post("events", rows[(sent >= low) & (sent < low + step)])


def history(rig, rows, until, sent=None):
    rig.post("events", rows[(rows["end"] if sent is None else sent) < hour(until)])
