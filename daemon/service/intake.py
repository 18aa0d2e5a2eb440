"""Taking rows in: stored, looked at and alerted on in one transaction, with their source's position."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from daemon.service import flagging, silence
from daemon.service.queues import watch
from daemon.service.site import Site
from daemon.settings.sections import Limits
from daemon.settings.sources import Table as Kind
from daemon.store import Store, Transaction, reading
from daemon.store.events import Added
from daemon.store.state import PlanNote
from simulator.errors import InputError
from simulator.flagging.flags import Flag
from simulator.log import Mask
from simulator.plans import with_ids_of_parts
from simulator.reading import Parsed, ReadOptions, Rejected, Table, load_plan, parse_events, parse_products
from simulator.reading.cells.text import Coded, as_text, one_spelling
from simulator.reading.deciding.decide import decide, decide_products
from simulator.reading.roles import header_key
from simulator.reading.table import MOST_LISTED
from simulator.units import DAY
from simulator.wording import duration

LONGEST_NAME = 200  # characters, of a machine


class TooMuch(InputError):
    """A delivery is beyond a limit of the settings."""


@dataclass(frozen=True)
class Receipt:
    accepted: int
    duplicates: int
    rejected: int
    rejections: tuple[Rejected, ...]  # the first thousand
    flags: list[Flag] = field(default_factory=list)  # of a plan


@dataclass(frozen=True)
class Intake:
    """The way in for one source: its `Feed`. Any thread may use it."""

    name: str
    site: Site
    store: Store
    on_rows: Callable[[], object] = (
        tuple  # told of each delivery, so that a long backlog is not taken for a hang
    )

    @property
    def limits(self) -> Limits:
        return self.site.settings.limits

    def positions(self) -> dict[str, object]:
        with reading(self.store.path) as tx:
            return tx.journal.positions(self.name)

    def read_options(self, kind: Kind) -> ReadOptions:
        with reading(self.store.path) as tx:
            options = tx.decisions.for_source(self.name, self.site.read_options)
        return options if kind == "events" else options.for_products()

    def take(
        self,
        kind: Kind,
        table: Table,
        moved: Mapping[str, object] | None = None,
        more: bool = False,
        rereading: bool = False,
    ) -> Receipt:
        if kind == "plan" and len(table):
            table = with_ids_of_parts(table, self.site.read_options)
        options = self._decide(kind, table)
        parsed = (parse_events if kind == "events" else parse_products)(table, options)
        with self.store.growing() as tx:
            if len(parsed.rows) and kind != "plan":
                tx.decisions.keep_decimal(options)
            if kind == "events":
                parsed = self._with_known_machines(tx, table, self._in_time(tx, table, parsed))
                receipt = self._events(tx, parsed)
                if receipt.accepted:
                    tx.decisions.keep(options, self.site.read_options)
            else:
                receipt = self._products(tx, kind, table, parsed)
            if rereading and receipt.rejected:
                receipt = self._without_repeats(tx, table, parsed, receipt)
            tx.journal.move(self.name, moved or {})
            self._note(tx, receipt, parsed.date_order, table.encoding)
            if not more:
                watch.settle(self.site, tx)
        self.on_rows()
        return receipt

    def skip(self, what: str, reason: str, moved: Mapping[str, object] | None = None) -> None:
        with self.store.growing() as tx:
            tx.journal.move(self.name, moved or {})
            self._note(tx, Receipt(0, 0, 1, (Rejected(what, 0, None, reason),)))

    def move(self, moved: Mapping[str, object]) -> None:
        with self.store.writing() as tx:
            tx.journal.move(self.name, moved)

    def settle(self) -> None:
        with self.store.writing() as tx:
            watch.settle(self.site, tx)

    def _decide(self, kind: Kind, table: Table) -> ReadOptions:
        most = self.site.settings.limits.rows
        if len(table) > most:
            raise TooMuch(
                f"{table.name} has {len(table):,} rows, and limits.rows is {most:,}; send it in parts"
            )
        with reading(self.store.path) as tx:
            options = tx.decisions.for_source(self.name, self.site.read_options)
            of_log = tx.decisions.for_events(options)
        if kind == "events":
            return decide(table, of_log).options
        if kind == "plan":
            options = decide_products(table, options)
            load_plan(table, options)  # refuses what a products file may hold and a plan may not
            return options
        # A products file calls its ids as the log does, if it has that column.
        ids = [
            one for one in table.data.column_names if of_log.decided.roles.get(header_key(one)) == "product"
        ]
        return decide_products(
            table, options.changed(columns=({"product": ids[0]} if ids else {}) | of_log.columns)
        )

    def _events(self, tx: Transaction, parsed: Parsed) -> Receipt:
        added = tx.events.add(parsed.rows, self.name) if len(parsed.rows) else Added(0, [], [])
        if added.spans:
            watch.mark(tx, added.spans)
        if added.rows:
            flagging.judge_begun(self.site, tx, added.begun)
            silence.heard(self.site, tx, self.name, latest=max(last for _, last in added.spans))
        return Receipt(added.rows, len(parsed.rows) - added.rows, parsed.rejected_count, parsed.rejected)

    def _products(self, tx: Transaction, kind: Kind, table: Table, parsed: Parsed) -> Receipt:
        if not len(parsed.rows):
            return Receipt(0, 0, parsed.rejected_count, parsed.rejected)
        listed, changed = tx.products.describe(parsed.rows, self.site.now())
        watch.mark(tx, tx.timeline.reopen(changed))
        receipt = Receipt(
            len(changed), len(parsed.rows) - len(changed), parsed.rejected_count, parsed.rejected
        )
        if kind == "products":
            flagging.judge_listed(self.site, tx, listed, changed)
            return receipt
        tx.flags.follow_plan(listed)
        tx.plan.save(table, PlanNote(table.name, self.site.now()))
        return replace(receipt, flags=flagging.judge_plan(self.site, tx))

    def _in_time(self, tx: Transaction, table: Table, parsed: Parsed) -> Parsed:
        """One mistyped date must not move the event clock, nor make a product wait for years."""
        columns = [name for name in ("start", "end", "arrival") if name in parsed.rows.column_names]
        times = [np.asarray(parsed.rows[name], float) for name in columns]
        latest, earliest = np.fmax.reduce(times), np.fmin.reduce(times)
        ahead, retention_s = latest > self.site.now() + DAY, self.site.settings.storage.retention
        clock = max(tx.state.clock, float(np.median(latest[~ahead])) if not ahead.all() else 0)
        parsed = _without(
            parsed, ahead, table, "the row is dated more than a day ahead of this computer's clock"
        )
        reason = f"the row is older than the {duration(retention_s)} that storage.retention keeps"
        return _without(parsed, earliest[~ahead] < max(clock - retention_s, 1), table, reason)

    def _with_known_machines(self, tx: Transaction, table: Table, parsed: Parsed) -> Parsed:
        """Spell each machine as it first was, and keep a wrong column from making thousands of them."""
        known, rows = list(tx.events.machines()), parsed.rows
        spellings = [
            *known,
            *(name for members in self.site.read_options.groups.values() for name in members),
        ]
        for role in {"machine", "next_machine"} & set(rows.column_names):
            spelt, _ = one_spelling(Coded.of(rows[role]), spellings)
            rows = rows.set_column(rows.column_names.index(role), role, as_text(spelt.to_arrow()))
        new = [name for name in rows["machine"].unique().to_pylist() if name not in known]
        most = self.site.settings.limits.machines
        if len(new) > most:
            raise TooMuch(
                f"{table.name} names {len(new):,} new machines, and limits.machines is {most:,}; "
                f"is {parsed.roles['machine']!r} the right column?"
            )
        allowed = [name for name in new if len(name) <= LONGEST_NAME][: max(most - len(known), 0)]
        refused = np.asarray(pc.is_in(rows["machine"], pa.array(set(new) - set(allowed), pa.string())))
        reason = f"its machine is beyond limits.machines ({most:,}), or has over {LONGEST_NAME} characters"
        return _without(replace(parsed, rows=rows), refused, table, reason)

    def _without_repeats(self, tx: Transaction, table: Table, parsed: Parsed, receipt: Receipt) -> Receipt:
        """A bad row that is read again is a duplicate, as a good one is, and no new fault."""
        bad = np.flatnonzero(~np.isin(table.lines, parsed.lines))
        known = tx.journal.note_bad_rows(self.name, table.data.take(bad).to_pylist())
        again = set(table.lines[bad[known]].tolist())
        repeats = min(len(again), receipt.rejected)  # an empty row is neither used nor rejected
        return replace(
            receipt,
            duplicates=receipt.duplicates + repeats,
            rejected=receipt.rejected - repeats,
            rejections=tuple(row for row in receipt.rejections if row.line not in again),
        )

    def _note(
        self, tx: Transaction, receipt: Receipt, date_order: str | None = None, encoding: str | None = None
    ) -> None:
        record, now = tx.journal.source(self.name), self.site.now()
        record.accepted += receipt.accepted
        record.duplicates += receipt.duplicates
        record.rejected += receipt.rejected
        record.rows_at = now if receipt.accepted else record.rows_at
        record.silent &= not receipt.accepted
        record.date_order, record.encoding = record.date_order or date_order, record.encoding or encoding
        tx.journal.save_source(record)
        tx.journal.add_rejections(self.name, receipt.rejections, now)


def _without(parsed: Parsed, bad: Mask, table: Table, reason: str) -> Parsed:
    if not bad.any():
        return parsed
    rejected = [Rejected(table.name, line, None, reason) for line in parsed.lines[bad][:MOST_LISTED].tolist()]
    return replace(
        parsed,
        rows=parsed.rows.filter(pa.array(~bad)),
        lines=parsed.lines[~bad],
        rejected=tuple(sorted([*parsed.rejected, *rejected], key=lambda row: row.line)[:MOST_LISTED]),
        rejected_count=parsed.rejected_count + int(bad.sum()),
    )
