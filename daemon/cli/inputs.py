"""From a command's arguments to settings, logs, models and plans."""

from collections.abc import Callable, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any, get_args

from daemon.cli.terminal import warn
from daemon.settings import Settings, load_settings, parse_settings
from simulator.errors import InputError
from simulator.history import History
from simulator.model import Model
from simulator.plans import plan_for
from simulator.reading import Plan, Reading, read_log
from simulator.reading.options import StateName
from simulator.wording import listed


def settings_from(config: Path | None, timezone: str | None = None, **sections: dict[str, Any]) -> Settings:
    """Lay the options that were given over the settings file. Each keyword is a section of that file."""
    settings = load_settings(config) if config else parse_settings({}, Path.cwd())
    given = {
        name: {k: v for k, v in keys.items() if v not in (None, [], {})} for name, keys in sections.items()
    }
    document = {name: keys for name, keys in {**given, "timezone": timezone}.items() if keys}
    options = parse_settings(document, Path.cwd(), "these options")
    changes: dict[str, Any] = {"timezone": options.timezone} if timezone else {}
    for name, keys in given.items():
        old, new = getattr(settings, name), getattr(options, name)
        values = {key: getattr(new, key) for key in keys}
        merged = {key: getattr(old, key) | v if isinstance(v, dict) else v for key, v in values.items()}
        changes[name] = old.model_copy(update=merged)
    return settings.model_copy(update=changes)


def columns_from(pairs: Sequence[str] | None) -> dict[str, str]:
    for pair in pairs or ():
        if not all(pair.partition("=")):
            raise InputError(f"--column {pair!r} is not ROLE=HEADER, as in --column machine=Station")
    return dict(pair.split("=", 1) for pair in pairs or ())


def states_from(pairs: Sequence[str] | None) -> dict[str, str]:
    states = {}
    for pair in pairs or ():
        value, _, state = pair.rpartition("=")
        states[value.strip()] = state = state.strip().lower().replace("-", "")
        if not value.strip() or state not in get_args(StateName):
            raise InputError(f"--state {pair!r} is not VALUE=run, VALUE=setup or VALUE=down")
    return states


def open_log(
    logs: Sequence[str], products: str | None, settings: Settings, step: Callable[[str], object]
) -> Reading:
    def report(done: int, total: int) -> None:
        step(f"Reading: {done / max(total, 1):.0%}")

    return read_log(logs, products, settings.read_options(), report)


def warn_of(reading: Reading) -> None:
    """Say how a log was read, for a command whose result has no place for that."""
    for note in [*reading.notes, *map(str, reading.rejected[:3]), reading.columns_in_words]:
        warn(note)


def work_up(reading: Reading, settings: Settings) -> History:
    """Return the log's history. A machine that the settings name must be in it, or a typo would pass."""
    history, detection = History(reading.log, settings.options()), settings.detection
    known = list(dict.fromkeys([*history.machines, *reading.log.machines]))
    for name in (*detection.critical_path, *detection.machines, *settings.calendar.machines):
        if name not in known:
            nearest = ", ".join(map(repr, get_close_matches(name, known, n=5, cutoff=0)))
            raise InputError(f"the log has no machine {name!r}; the nearest names are {nearest}")
    return history


def open_model(path: Path) -> Model:
    try:
        return Model.from_json(path.read_bytes(), str(path))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; `analyze --model` writes a model") from None


def open_plan(
    path: Path, model: Model, config: Path | None, columns: Sequence[str] | None, date_order: str | None
) -> Plan:
    named = columns_from(columns)
    settings = settings_from(config, model.timezone, reading={"columns": named, "date_order": date_order})
    plan = plan_for(model, path, settings.read_options(), named.values())
    decisive = {condition.attribute for finding in model.flagging for condition in finding.conditions}
    if absent := sorted(decisive - set(plan.products.attributes)):
        warn(f"Findings turn on columns that the plan lacks, so they count as blank: {listed(absent)}.")
    if plan.unused:
        warn(f"Not used, as the log had no such attribute: {listed(plan.unused)}.")
    for note in plan.notes:
        warn(note)
    return plan


def reading_section(
    columns: Sequence[str] | None,
    date_order: str | None,
    include: list[str] | None,
    exclude: list[str] | None,
    states: Sequence[str] | None,
    no_pools: bool,
    keys: Sequence[str] | None,
) -> dict[str, Any]:
    for pair in keys or ():
        if not all(pair.partition("=")):
            raise InputError(f"--read {pair!r} is not KEY=VALUE, as in --read encoding=cp1250")
    section = {
        "columns": columns_from(columns),
        "date_order": date_order,
        "include": include,
        "exclude": exclude,
        "states": states_from(states),
        "pools": False if no_pools else None,
    }
    return section | dict(pair.split("=", 1) for pair in keys or ())


def surge_sections(
    machines: list[str] | None, threshold: float | None, window: str | None, shifts: list[str] | None
) -> dict[str, dict[str, Any]]:
    detection = {"critical_path": machines, "threshold": threshold, "window": window}
    return {"detection": detection, "calendar": {"shifts": shifts}}
