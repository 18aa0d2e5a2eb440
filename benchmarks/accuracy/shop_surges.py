"""Measure how reliably the service announces the surges of a job shop while they happen.

    python benchmarks/accuracy/shop_surges.py [LOG]...

The service mines the first 60% of a log, and then gets the other rows each half hour, once they have ended.
The true surges are those of the whole log, under the same thresholds. Without a log, valve shops are used.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from trial import parser, seeds

from daemon.demo.stage import staged
from simulator.analysis import analyze
from simulator.options import Options
from simulator.plant.valves import valve_rows
from simulator.reading import read_log

ON_TIME = 0.05  # of a window, as three minutes are of a line's hour


def announced(rows: pd.DataFrame, since: pd.Timestamp) -> tuple[pd.DataFrame, list[dict]]:
    """Return the surges as they first showed, and the machines as they were mined."""
    seen = {}
    with staged(lambda *_: None, since.timestamp(), rows["end"].max().timestamp()) as stage:
        stage.post("events", rows[rows["end"] <= since])
        stage.post("mine")
        machines = stage.get("machines")["machines"]
        later = rows[rows["end"] > since]
        for now, part in later.groupby(later["end"].dt.ceil("30min")):
            stage.post("events", part)
            for surge in stage.get(f"surges?since={since.isoformat()}")["surges"]:
                start = pd.Timestamp(surge["start"]).timestamp()
                seen.setdefault(surge["id"], (surge["machine"], start, now.timestamp()))
    return pd.DataFrame(seen.values(), columns=["machine", "start", "known"]), machines


def tally(rows: pd.DataFrame) -> dict[str, int]:
    since = rows["end"].quantile(0.6).floor("D")
    said, machines = announced(rows, since)
    limits = {one["machine"]: one for one in machines if one["threshold"]}
    options = Options(
        machines=tuple(limits),
        thresholds={name: one["threshold"] for name, one in limits.items()},
        windows_s={name: one["window_s"] for name, one in limits.items()},
    )
    with TemporaryDirectory() as folder:
        rows.to_csv(Path(folder) / "log.csv", index=False)
        surges = analyze(read_log(Path(folder) / "log.csv").log, options).surges
    real = [one for one in surges if one.start >= since.timestamp()]
    on_time = 0
    matched = set()
    for surge in real:
        slack_s = ON_TIME * limits[surge.machine]["window_s"]
        during = said["start"].between(surge.start - 5 * slack_s, surge.end or float("inf"))
        own = said[(said["machine"] == surge.machine) & during & ~said.index.isin(matched)][:1]
        matched |= set(own.index)
        prompt = own["known"] <= surge.start + slack_s + 1800
        on_time += int((prompt & ((own["start"] - surge.start).abs() <= slack_s)).sum())
    told = len(matched)
    return {"surges": len(real), "announced": told, "on time": on_time, "false": len(said) - told}


if __name__ == "__main__":
    options = parser(__doc__, trials=2)
    options.add_argument("logs", nargs="*", type=Path, metavar="LOG", help="CSV with a column named end")
    arguments = options.parse_args()
    logs = (pd.read_csv(path, parse_dates=["end"]) for path in arguments.logs)
    shops = logs if arguments.logs else (valve_rows(40, seed=seed) for seed in seeds(arguments))
    tallies = pd.DataFrame(map(tally, shops))
    print(tallies.to_string(), tallies.sum().to_string(), sep="\n")
