"""From a command's arguments to settings, logs, models and plans."""

from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any, get_args

from daemon.cli.option_groups import LogOptions, PlanOptions, SurgeOptions
from daemon.cli.terminal import Step, warn
from daemon.settings import Settings, load_settings, parse_settings
from simulator.errors import InputError
from simulator.history import History
from simulator.model import Model
from simulator.plans import absent_column_notes, plan_for
from simulator.reading import Plan, Reading, read_log
from simulator.reading.options import StateName
from simulator.wording import full_stop, listed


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


def log_settings(
    config: Path | None, log: LogOptions, surges: SurgeOptions | None = None, **sections: dict[str, Any]
) -> Settings:
    """Return the settings of a command that reads a log. `sections` are as in `settings_from`."""
    surges = surges or SurgeOptions()
    return settings_from(
        config,
        log.timezone,
        reading=reading_section(log),
        detection={"critical_path": surges.machine, "threshold": surges.threshold, "window": surges.window},
        calendar={"shifts": surges.shift},
        **sections,
    )


def reading_section(options: LogOptions) -> dict[str, Any]:
    """Return the options as the keys of the settings' `reading` section."""
    other_keys = _pairs(options.keys, "--read", "KEY=VALUE", example="encoding=cp1250")
    return {
        "columns": _columns_from(options.column),
        "date_order": options.date_order,
        "include": options.include,
        "exclude": options.exclude,
        "states": _states_from(options.state),
        "pools": False if options.no_pools else None,
        **other_keys,
    }


def _pairs(given: Sequence[str] | None, option: str, form: str, example: str) -> dict[str, str]:
    for pair in given or ():
        if not all(pair.partition("=")):
            raise InputError(f"{option} {pair!r} is not {form}, as in {option} {example}")
    return dict(pair.split("=", 1) for pair in given or ())


def _columns_from(pairs: Sequence[str] | None) -> dict[str, str]:
    return _pairs(pairs, "--column", "ROLE=HEADER", example="machine=Station")


def _states_from(pairs: Sequence[str] | None) -> dict[str, str]:
    states = {}
    for pair in pairs or ():
        value, _, written = pair.rpartition("=")
        state = written.strip().lower().replace("-", "")
        if not value.strip() or state not in get_args(StateName):
            raise InputError(f"--state {pair!r} is not VALUE=run, VALUE=setup or VALUE=down")
        states[value.strip()] = state
    return states


def open_log(logs: Sequence[str], products: str | None, settings: Settings, step: Step) -> Reading:
    """Read a log as the settings say, and show how far the reading is."""

    def report(done: int, total: int) -> None:
        step("Reading", done / max(total, 1))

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
    """Read a model file."""
    try:
        return Model.from_json(path.read_bytes(), str(path))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; `analyze --model` writes a model") from None


def open_plan(path: Path, model: Model, config: Path | None, options: PlanOptions) -> Plan:
    """Read a plan in the model's terms, and warn of the columns that it lacks or has in vain."""
    named = _columns_from(options.column)
    reading = {"columns": named, "date_order": options.date_order}
    settings = settings_from(config, model.timezone, reading=reading)
    plan = plan_for(model, path, settings.read_options(), named.values())
    for note in absent_column_notes(plan, model):
        warn(note)
    if plan.unused:
        warn(full_stop(f"Not used, as the log had no such attribute: {listed(plan.unused)}"))
    for note in plan.notes:
        warn(note)
    return plan
