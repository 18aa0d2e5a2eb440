"""A forecast on the terminal."""

from collections.abc import Sequence

from daemon.cli.terminal import say, say_list, say_rest, say_table
from daemon.times import day_and_time
from simulator.plant.advice import Advice
from simulator.plant.finishes import Place, ProductForecast
from simulator.plant.forecast import Forecast, MachineForecast
from simulator.plant.prospects import Prospects
from simulator.thresholds.plant import LIKELY_OPEN_CHANCE
from simulator.wording import counted, day, duration, figure, listed, moment

# How many are printed, so that a forecast fits on a screen or two. --json has all.
_MOST_MACHINES = 12
_MOST_LATE = 8
_MOST_PRODUCTS = 15

_SURE = 0.9  # a chance from which no doubt is shown


def when(time: float, timezone: str) -> str:
    """Return the day and time in the plant's zone."""
    return day_and_time(moment(time, timezone))


def show(prospects: Prospects, timezone: str) -> None:
    """Print a forecast: its headline, any what-if, the products, the queues and the advice."""
    result = prospects.forecast
    _show_headline(result, timezone)
    if prospects.before:
        _show_change(prospects.before, result, prospects.changes, timezone)
    if result.underway:
        _show_products(result, timezone)
    elif result.late:
        late = sorted(result.late.items(), key=lambda item: -item[1])
        say(f"\nMay be late: {listed((f'{batch} ({chance:.0%})' for batch, chance in late), _MOST_LATE)}.")
    if result.machines and not (result.underway and result.trust and result.trust.fit == "poor"):
        say(f"\nQueues until {when(result.times[-1], timezone)}", "bold")
        say_table(
            ["Machine", "Batches behind a surge", "Chance", "First at", "Peak queue", "Range", "Past error"],
            (_row(machine, result, timezone) for machine in result.machines[:_MOST_MACHINES]),
            text_columns=2,
        )
        say_rest(len(result.machines) - _MOST_MACHINES, "calmer machine")
    if prospects.advice:
        _show_advice(prospects.advice)
    say(f"\nRanges hold 8 in 10 of {result.replications} replications.", "dim")
    for note in result.notes:
        say(note)


def _show_headline(result: Forecast, timezone: str) -> None:
    earliest, likely, latest = (when(time, timezone) for time in result.finish)
    start = when(result.start, timezone)
    planned = counted(result.planned, "product")
    sure = all(one.open_probability == 1 for one in result.products)
    in_plant = f"{'' if sure else 'About '}{counted(result.underway, 'product')} in the plant at {start}"
    if result.underway:
        say(f"{in_plant}{f', and {result.planned:,} planned' if result.planned else ''}.", "bold")
    else:
        say(f"{planned}, from {start}." if result.planned else f"Nothing is in the plant at {start}.", "bold")
    if result.planned:
        say(f"The plan finishes about {likely} (between {earliest} and {latest}).")
    if result.underway and any(one.due is not None for one in result.products):
        late = round(result.late_products)
        say(f"About {late:,} will be late." if late else "None is likely to be late.")


def _show_products(result: Forecast, timezone: str) -> None:
    likely = sorted(
        (one for one in result.products if one.open_probability >= LIKELY_OPEN_CHANCE), key=_worst_first
    )
    rows = [_product_row(one, result.start, timezone) for one in likely[:_MOST_PRODUCTS]]
    headers = [header for header in (rows[0] if rows else ()) if any(row[header] for row in rows)]
    say(
        f"\n{'The likeliest to be late' if 'Late' in headers else 'The longest in their place'} first", "bold"
    )
    say_table(headers, ([row[header] for header in headers] for row in rows), text_columns=2)
    say_rest(len(likely) - _MOST_PRODUCTS, "more product")


def _worst_first(one: ProductForecast) -> tuple[float, ...]:
    """Return a key that puts the likeliest to be late first.

    One that may be done already, as it has been unseen for so long, comes after those that are not.
    """
    there_s = one.place.there_s if one.place else 0
    late = one.late_probability or 0
    return -round(late, 1), one.open_probability < _SURE, -round(late, 2), -there_s


def _product_row(one: ProductForecast, start: float, timezone: str) -> dict[str, str]:
    def date(time: float) -> str:
        return day(time, timezone).removesuffix(f" {moment(start, timezone).year}")

    earliest, likely, latest = one.finish
    same_day = date(earliest) == date(latest)
    ends = (f"{moment(end, timezone):%H:%M}" if same_day else date(end) for end in (earliest, latest))
    return {
        "Product": one.product,
        "Where": _where(one.place) if one.place else "planned",
        "For": duration(one.place.there_s) if one.place else "",
        "Done about": when(likely, timezone),
        "Between": " - ".join(ends),
        "Due": "" if one.due is None else date(one.due - 1),
        "Late": "" if one.late_probability is None else f"{one.late_probability:.0%}",
        "Still open": "" if one.open_probability >= _SURE else f"{one.open_probability:.0%}",
    }


def _where(place: Place) -> str:
    doubt = "" if place.probability >= _SURE else f" ({place.probability:.0%})"
    return f"{'begun on' if place.in_work else 'before'} {place.machine}{doubt}"


def _show_change(before: Forecast, after: Forecast, changes: Sequence[str], timezone: str) -> None:
    def figures(result: Forecast) -> dict[str, str]:
        return {
            "The last is done": when(result.finish.p50, timezone),
            "Time left a product": duration(result.time_left_s),
            "Waiting a product, in working time": duration(result.wait_s),
            "Late products": figure(result.late_products),
            **{
                f"Peak queue and chance of a surge at {one.machine}": _risk(one)
                for one in result.machines
                if any(one.machine in change for change in changes)
            },
        }

    say(f"\nWith {listed(changes)}", "bold")
    old = figures(before)
    new = figures(after)
    say_table(["", "Before", "After"], ([name, value, new.get(name, "")] for name, value in old.items()))


def _risk(machine: MachineForecast) -> str:
    return f"{figure(machine.peak_queue.p50)}, {machine.surge_probability:.0%}"


def _show_advice(advice: Advice) -> None:
    usual = f", where new work takes {duration(advice.lead_time_s)} on average" if advice.lead_time_s else ""
    say(f"\nWhat would help most{usual}", "bold")
    say_list((f"{place}.", str(remedy)) for place, remedy in enumerate(advice.remedies, 1))
    if advice.why_none:
        say(advice.why_none)


def _row(machine: MachineForecast, result: Forecast, timezone: str) -> list[str]:
    low, likely, high = map(figure, machine.peak_queue)
    return [
        machine.machine,
        ", ".join(machine.batches),
        f"{machine.surge_probability:.0%}",
        when(machine.surge_at.p50, timezone) if machine.surge_at else "",
        likely,
        f"{low}-{high}",
        figure(result.trust.queue_errors[machine.machine]) if result.trust else "",
    ]
