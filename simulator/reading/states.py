"""The column that tells running from set-ups and breakdowns, and what its values mean."""

from collections.abc import Mapping

import numpy as np

from simulator.log import Ints, State
from simulator.reading.cells.text import Coded
from simulator.reading.headers import find_header, header_key
from simulator.reading.options import ReadOptions
from simulator.reading.roles import candidates
from simulator.thresholds.reading import LONGEST_STATE_CODE, MOST_STATE_CODES

NO_PRODUCT = "(no product) "  # begins the id that stands in for the product of a machine's own row

_WORDS = {
    State.RUN: "run running production producing productive processing work working operating",
    State.SETUP: "setup setups setting changeover makeready",
    State.DOWN: "down downtime breakdown",
}
_ALSO_DOWN = "failure fault faulted repair maintenance stopped stoppage"  # but as an activity, it is work
_PLAIN = {word: state for state, words in _WORDS.items() for word in words.split()}
_BY_INITIAL = {"s": "setup", "b": "down"}


def find_state_column(columns: Mapping[str, Coded], options: ReadOptions) -> str | None:
    """Return the header that was named, or else that of a column with values for a set-up or a breakdown."""
    if "state" in options.columns:
        return find_header(options.columns["state"], list(columns))
    usable = [header for header in columns if not find_header(header, (*options.include, *options.exclude))]
    likely = [*candidates("state", usable), *candidates("operation", usable)]
    for header in dict.fromkeys([*likely, *usable]):
        column = columns[header]
        if header not in likely and len(column.values) > MOST_STATE_CODES:
            continue
        states = meanings(header, column, options)
        if any(states) and (header in likely or None not in states or _has_all_stated(column, options)):
            return header
    return None


def meanings(header: str, column: Coded, options: ReadOptions) -> list[State | None]:
    """Return the state of each of the column's values, or None if it is neither set nor a plain word."""
    known = dict(_PLAIN)
    if not candidates("operation", [header]):
        known |= dict.fromkeys(_ALSO_DOWN.split(), State.DOWN)
    known |= {header_key(value): State[name.upper()] for value, name in options.states.items()}
    return [known.get(header_key(value)) for value in column.values.to_pylist()]


def read_states(header: str, column: Coded, options: ReadOptions) -> Ints:
    """Return each row's `State`. A blank or an unknown value is running."""
    states = [state or State.RUN for state in meanings(header, column, options)]
    return np.array([*states, State.RUN], np.int8)[column.codes]


def propose_states(columns: Mapping[str, list[str]]) -> tuple[str, dict[str, str]] | None:
    """Return a column of a few short codes under a header like State, and a guess from their initials."""
    for header in candidates("state", list(columns)):
        codes = columns[header]
        guess = {code: _BY_INITIAL[code[0].lower()] for code in codes if code[0].lower() in _BY_INITIAL}
        if guess and 1 < len(codes) <= MOST_STATE_CODES and max(map(len, codes)) <= LONGEST_STATE_CODE:
            return header, guess
    return None


def _has_all_stated(column: Coded, options: ReadOptions) -> bool:
    """Say whether a column has every value whose meaning the user has stated."""
    values = set(map(header_key, column.values.to_pylist()))
    return bool(options.states) and values >= set(map(header_key, options.states))
