"""What reading a log's files gives: the log, and all that the user may want to know of how it was read."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from simulator.log import Log
from simulator.reading.assembly.log import Assembled
from simulator.reading.cells.text import differ_only_in_case, whole
from simulator.reading.options import DateOrder, ReadOptions
from simulator.reading.rows import Parsed
from simulator.reading.states import propose_states
from simulator.reading.table import MOST_LISTED, Rejected
from simulator.thresholds.reading import MOST_ROWS_PER_PRODUCT
from simulator.wording import counted, full_stop, listed


@dataclass(frozen=True)
class Reading(Assembled):
    """A log, and all that was understood while reading it."""

    files: list[Path]
    product_files: list[Path]
    rows_read: int  # of the log, rejected ones and duplicates included
    rejected: list[Rejected]  # the first thousand
    rejected_count: int  # of the log and the products file
    roles: dict[str, str]  # role -> header
    time_format: str
    options: ReadOptions  # those that were given, with all that was decided
    ambiguous_times: int  # rows in the hour that occurs twice when clocks go back

    @property
    def date_order(self) -> DateOrder | None:
        """The order of day and month, if it was given or any date depended on it."""
        return self.options.date_order

    @property
    def encoding(self) -> str | None:
        """The encoding, if it was given or a file was not Unicode."""
        return self.options.encoding

    @property
    def columns_in_words(self) -> str:
        """Which columns may explain what happened, and which were left out and why."""
        used = full_stop(f"Attributes: {listed(self.attributes, 30) or 'none'}")
        context = full_stop(f" Context: {listed(self.log.context, 30)}") if self.log.context else ""
        left_out = listed((f"{name} ({why})" for name, why in self.left_out.items()), 30)
        return used + context + (f" Left out: {left_out}." if left_out else "")


class ParseSummary:
    """What parsing found in all pieces. It does not hold their rows, so that those can be freed."""

    def __init__(self, events: Sequence[Parsed], products: Sequence[Parsed], decisions: list[str]) -> None:
        """`decisions` are the notes on how the files are read."""
        parts = [*events, *products]
        self.rows_read = sum(part.rows_read for part in events)
        self.rejected = [row for part in parts for row in part.rejected][:MOST_LISTED]
        self.rejected_count = sum(part.rejected_count for part in parts)
        self.roles = {role: header for part in events[::-1] for role, header in part.roles.items()}
        self.time_format = next((part.time_format for part in events if part.time_format), "")
        self.date_order = next((part.date_order for part in parts if part.date_order), None)
        self.ambiguous = sum(part.ambiguous_times for part in events)
        self.planned = sum(part.planned for part in events)
        self.notes = [*decisions, *dict.fromkeys(note for part in parts for note in part.notes)]

    def reading(
        self, assembled: Assembled, options: ReadOptions, files: list[Path], product_files: list[Path]
    ) -> Reading:
        """Put together what parsing and assembling found."""
        used = {*self.roles.values(), *assembled.details.values()}
        hints = [*_on_machines(assembled, options), *_on_products(assembled.log, self.roles, options)]
        return Reading(
            log=assembled.log,
            duplicates=assembled.duplicates,
            described=assembled.described,
            details=assembled.details,
            left_out={name: why for name, why in assembled.left_out.items() if name not in used},
            notes=[*self.notes, *assembled.notes, *self._on_rows(), *hints],
            files=files,
            product_files=product_files,
            rows_read=self.rows_read,
            rejected=self.rejected,
            rejected_count=self.rejected_count,
            roles=self.roles,
            time_format=self.time_format,
            options=options.changed(date_order=self.date_order or options.date_order),
            ambiguous_times=self.ambiguous,
        )

    def _on_rows(self) -> Iterator[str]:
        if self.planned:
            yield f"Not used: {counted(self.planned, 'row')} of work that has not begun."
        if self.ambiguous:
            yield (
                f"Clocks went back, so the time of {counted(self.ambiguous, 'row')} occurred twice. "
                "It is chosen by the order of the rows at each machine. In a file that is sorted by local "
                "time that fails, and the waits in that hour are wrong."
            )


def state_proposal(assembled: Assembled) -> tuple[str, dict[str, str]] | None:
    """Return a column that looks like a state and is not read as one, with a guess at its values."""
    if "state" in assembled.details:
        return None
    return propose_states({header: list(one.categories) for header, one in assembled.log.context.items()})


def _on_machines(assembled: Assembled, options: ReadOptions) -> Iterator[str]:
    machines = set(assembled.log.machines)
    if unused := [name for name, members in options.groups.items() if machines.isdisjoint(members)]:
        yield f"The log has no machine of these groups: {listed(unused)}."
    if proposal := state_proposal(assembled):
        header, states = proposal
        words = ["--column", f"state={header}"]
        words += [word for value, state in states.items() for word in ("--state", f"{value}={state}")]
        yield (
            f"{header!r} may tell set-ups and breakdowns from work. All its rows count as work now; "
            f"if it does, say what its values mean, as in {shlex.join(words)}."
        )


def _on_products(log: Log, roles: Mapping[str, str], options: ReadOptions) -> Iterator[str]:
    if twins := differ_only_in_case(whole(pa.array(log.products.ids)).cast(pa.string())):
        yield f"Product ids that differ only in letter case are different products: {listed(twins, 4)}."
    if len(log) > MOST_ROWS_PER_PRODUCT * len(log.products) and "product" not in options.columns:
        yield (
            f"{roles['product']!r} has only {counted(len(log.products), 'value')} in {len(log):,} "
            "rows. If these are kinds of product, name the column of pieces or orders: "
            "--column product=HEADER."
        )
