"""The data of each chart. static/charts.js draws it, in the colours of the reader's theme."""

from collections.abc import Sequence
from datetime import datetime

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from daemon.documents.evidence import Evidence
from daemon.documents.forecasts import ForecastDocument
from daemon.pages.rendering import CAUSES
from daemon.store.surges import StoredSurge
from simulator.log import Floats
from simulator.mining.findings import Finding
from simulator.units import HOUR, MINUTE

Chart = dict[str, object]


def queue_chart(
    times: Floats, peaks: Floats, until: float, surges: Sequence[StoredSurge], zone: str
) -> Chart:
    """Return the chart of a queue with its surges.

    `peaks` holds the highest queue from each of `times` to the next, so that thinning hides none.
    """
    changes = np.diff(peaks, prepend=np.nan) != 0
    starts = np.array([one.surge.start for one in surges])
    ends = np.array([one.surge.end or until for one in surges])
    first, last = (np.maximum(np.searchsorted(times, edge, "right"), 1) for edge in (starts, ends))
    tops = [low - 1 + int(peaks[low - 1 : high].argmax()) for low, high in zip(first, last, strict=True)]
    return {
        "kind": "queue",
        "times": wall_clock(np.r_[times[changes], until], zone),
        "peaks": np.r_[peaks[changes], peaks[-1:]].round(2).tolist(),
        "causes": CAUSES,
        "surges": {
            "ids": [one.id for one in surges],
            "causes": [one.surge.cause for one in surges],
            "growths": [round(one.surge.growth, 1) for one in surges],
            "starts": wall_clock(starts, zone),
            "ends": wall_clock(ends, zone),
            "top_times": wall_clock(np.maximum(times[tops], starts), zone),
            "tops": peaks[tops].round(2).tolist(),
        },
    }


def evidence_chart(finding: Finding, evidence: Evidence, zone: str) -> Chart:
    """Return the chart of the times of a finding's batches against the others."""
    groups = {"matching": evidence.matching, "others": evidence.others}
    top_s = 1.2 * max(float(np.quantile(one.took_s or [0], 0.97)) for one in groups.values())
    unit, unit_s = ("h", HOUR) if top_s > 3 * HOUR else ("min", MINUTE) if top_s > 3 * MINUTE else ("s", 1)
    edges = {"began": finding.since, "ended": finding.until}
    return {
        "kind": "evidence",
        "unit": unit,
        "top": max(top_s, 1) / unit_s,
        "edges": {name: wall_clock([time], zone)[0] for name, time in edges.items() if time is not None},
        **{
            name: {
                "times": wall_clock(one.starts, zone),
                "values": (np.array(one.took_s) / unit_s).round(2).tolist(),
            }
            for name, one in groups.items()
        },
    }


def forecast_charts(forecast: ForecastDocument, zone: str, most: int) -> list[Chart]:
    """Return the bands of the most endangered machines, on one scale."""
    times = wall_clock([datetime.fromisoformat(time).timestamp() for time in forecast.times], zone)
    bands = [one.queue for one in forecast.machines[:most]]
    top = max([4, *(level for band in bands for level in band.p90)])
    return [{"kind": "forecast", "times": times, "top": top, **dict(band)} for band in bands]


def sparkline(peaks: Floats, level: float, least_top: float) -> str:
    """Return the points of a line in a box of 100 by 30. `least_top` keeps a ripple from filling it.

    >>> sparkline(np.array([0.0, 10]), level=5, least_top=20)
    '0,29 50,15 100,22'
    """
    levels = np.r_[peaks, level]
    heights = 29 - 28 * levels / max(levels.max(), least_top)
    return " ".join(
        f"{x:.3g},{y:.3g}" for x, y in zip(np.linspace(0, 100, len(levels)), heights, strict=True)
    )


def wall_clock(times: ArrayLike, zone: str) -> list[int]:
    """Return seconds since 1970 as the plant's clocks count them, since plotly knows no zones.

    >>> wall_clock([0], "Europe/Prague")
    [3600]
    """
    local = pd.to_datetime(np.asarray(times, float).round().astype(np.int64), unit="s", utc=True)
    return list(local.tz_convert(zone).tz_localize(None).as_unit("s").astype("int64").tolist())
