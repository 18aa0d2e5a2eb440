"""How rows are read, as far as the settings leave that open: the first delivery decides, for good."""

from daemon.store import journal, state
from daemon.store.database import Db
from simulator.reading import ReadOptions
from simulator.reading.options import Decided

_OF_THE_LOG = ("shape", "clock", "duration_unit")


def for_source(db: Db, source: str, options: ReadOptions) -> ReadOptions:
    """Return the options with what a source's rows have shown of its encoding and its dates."""
    record = journal.source(db, source)
    return options.changed(
        encoding=options.encoding or record.encoding, date_order=options.date_order or record.date_order
    )


def for_events(db: Db, options: ReadOptions) -> ReadOptions:
    """Return the options with what was decided of the log. That holds for all sources, as they share ids."""
    kept = state.get(db, "decided", {})
    return options.changed(
        **{name: getattr(options, name) or kept.get(name) for name in _OF_THE_LOG},
        columns=state.get(db, "guessed_columns", {}) | options.columns,
        decided=Decided.model_validate(kept.get("decided", options.decided)),
    )


def keep(db: Db, decided: ReadOptions, settings: ReadOptions) -> None:
    """Remember what was decided for events that are now stored, beyond what the settings say."""
    own = {name: getattr(decided, name) for name in _OF_THE_LOG if not getattr(settings, name)}
    state.put(db, "decided", own | {"decided": decided.decided.model_dump()})
    state.put(
        db,
        "guessed_columns",
        {role: one for role, one in decided.columns.items() if role not in settings.columns},
    )


def keep_decimal(db: Db, decided: ReadOptions) -> None:
    if decided.decided.decimal and not state.get(db, "decimal"):
        state.put(db, "decimal", decided.decided.decimal)


def for_stored(db: Db, options: ReadOptions) -> ReadOptions:
    """Return the options by which stored cells are read as numbers."""
    return options.changed(decided=Decided(decimal=state.get(db, "decimal")))
