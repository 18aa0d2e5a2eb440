"""The way in for the rows of one source."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from hashlib import sha256

import numpy as np

from daemon.service.intake.events import take_events
from daemon.service.intake.plan import take_plan
from daemon.service.intake.plan_checks import check_columns, refuse_a_log
from daemon.service.intake.products import take_products
from daemon.service.intake.receipt import Receipt
from daemon.service.intake.screening import screen_events, without_long_cells
from daemon.service.learning import backlog
from daemon.service.plan import plan_options
from daemon.service.queues import watch
from daemon.service.site import Site
from daemon.settings.sections import Limits
from daemon.settings.sources import TableKind
from daemon.store import Store, Transaction
from simulator.errors import InputError
from simulator.plans import with_ids, with_its_ids
from simulator.reading import Parsed, ReadOptions, Rejected, Table, load_plan, parse_events, parse_products
from simulator.reading.deciding.decide import decide, decide_products
from simulator.reading.headers import header_key
from simulator.reading.options import DateOrder

HTTP = "http"  # the source that rows are counted under when they are posted


@dataclass(frozen=True)
class Intake:
    """The way in for one source: its `Feed`. Any thread may use it."""

    name: str
    site: Site
    store: Store
    on_rows: Callable[[], object] = tuple  # told of each delivery, so that a long backlog is no hang
    date_order: DateOrder | None = None  # of this delivery alone
    incomplete: bool = True  # whether a plan may lack columns that findings turn on

    @property
    def limits(self) -> Limits:
        """What one delivery may hold."""
        return self.site.settings.limits

    def settings_digest(self, kind: TableKind) -> str:
        """Return a text that changes with whatever could make a refused row usable."""
        settings = self.site.settings
        parts = (self.read_options(kind), settings.limits, settings.storage)
        return sha256("".join(one.model_dump_json() for one in parts).encode()).hexdigest()[:16]

    def take_last_plan(self) -> Receipt:
        """Go back to the plan that the current one replaced."""
        with self.store.growing() as tx:
            if (table := tx.plan.last_table()) is None or (note := tx.state.last_plan) is None:
                raise InputError("there is no earlier plan to go back to")
            options = decide_products(table, plan_options(self.site, table, note))
            tx.uses.cancel_unbegun(np.array(tx.state.plan_products, np.int64))
            receipt = take_plan(self.site, tx, table, parse_products(table, options))
            tx.state.plan = note
        return receipt

    def positions(self) -> dict[str, object]:
        """Return how far the source has read, by key."""
        with self.store.reading() as tx:
            return tx.journal.positions(self.name)

    def read_options(self, kind: TableKind) -> ReadOptions:
        """Return the options by which this source's bytes become a table."""
        with self.store.reading() as tx:
            options = tx.decisions.for_source(self.name, self.site.read_options)
        return options if kind == "events" else options.for_products()

    def take(
        self,
        kind: TableKind,
        table: Table,
        moved: Mapping[str, object] | None = None,
        more: bool = False,
        rereading: bool = False,
    ) -> Receipt:
        """Store a table and the source's new positions in one transaction, as `Feed.take` describes."""
        site = self.site
        began = self.site.now()
        self.limits.budget().spend(table.name, rows=len(table))
        table, options = self._decide(kind, table)
        parsed = without_long_cells(
            table, (parse_events if kind == "events" else parse_products)(table, options)
        )
        with self.store.growing() as tx:
            if kind == "events":
                parsed = screen_events(site, tx, table, parsed)
            receipt = (
                self._stored(tx, kind, table, parsed, options) if len(parsed.rows) else Receipt.of(parsed, 0)
            )
            if rereading and receipt.rejected:
                receipt = self._without_repeats(tx, table, parsed, receipt)
            tx.journal.move(self.name, moved or {})
            self._note(tx, receipt, None if self.date_order else parsed.date_order, table.encoding)
            if not more:
                watch.settle(site, tx)
            backlog.still_loading(site, tx, began)
        self.on_rows()
        return receipt

    def withdraw(self, table: Table) -> None:
        """Delete events that were handed in before they were complete."""
        with suppress(InputError), self.store.writing() as tx:  # then it was never stored
            options = tx.decisions.for_events(tx.decisions.for_source(self.name, self.site.read_options))
            parsed = screen_events(self.site, tx, table, parse_events(table, options))
            if len(parsed.rows) and (spans := tx.events.withdraw(parsed.rows)):
                watch.mark(tx, spans)
                self._note(tx, Receipt(replaced=len(spans)))

    def skip(self, what: str, reason: str, moved: Mapping[str, object] | None = None) -> None:
        """Record a file or a message that cannot be used at all, and move past it."""
        with self.store.growing() as tx:
            tx.journal.move(self.name, moved or {})
            self._note(tx, Receipt(0, 0, 1, (Rejected(what, 0, None, reason),)))

    def move(self, moved: Mapping[str, object]) -> None:
        """Store positions without rows."""
        with self.store.writing() as tx:
            tx.journal.move(self.name, moved)

    def settle(self) -> None:
        """Work out the queues for the rows that were taken with `more`."""
        with self.store.writing() as tx:
            watch.settle(self.site, tx)

    def _stored(
        self, tx: Transaction, kind: TableKind, table: Table, parsed: Parsed, options: ReadOptions
    ) -> Receipt:
        if kind == "plan":
            receipt = take_plan(self.site, tx, table, parsed)
            check_columns(self.site, tx, self.incomplete)
            return receipt
        tx.decisions.keep_decimal(options)
        if kind == "products":
            return take_products(self.site, tx, parsed)
        receipt = take_events(self.site, tx, self.name, parsed)
        if receipt.accepted:
            tx.decisions.keep(options, self.site.read_options)
        return receipt

    def _decide(self, kind: TableKind, table: Table) -> tuple[Table, ReadOptions]:
        with self.store.reading() as tx:
            options = tx.decisions.for_source(self.name, self.site.read_options)
            clock = tx.state.clock
            of_log = tx.decisions.for_events(options)
            attributes = self.site.knowledge(tx).learnt
        if kind == "events":
            return table, decide(table, of_log).options
        if kind == "plan":
            options = options.changed(date_order=self.date_order or options.date_order)
            refuse_a_log(table, of_log, clock, self.site.now())
            table = with_ids(table, options, attributes) if len(table) else table
            options = decide_products(table, with_its_ids(table, options))
            load_plan(table, options)  # refuses what a products file may hold and a plan may not
            return table, options
        # A products file calls its ids as the log does, if it has that column.
        ids = [
            one for one in table.data.column_names if of_log.decided.roles.get(header_key(one)) == "product"
        ]
        return table, decide_products(
            table, options.changed(columns=({"product": ids[0]} if ids else {}) | of_log.columns)
        )

    def _without_repeats(self, tx: Transaction, table: Table, parsed: Parsed, receipt: Receipt) -> Receipt:
        """Count the bad rows that were read before as duplicates, and not as new faults."""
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
        record = tx.journal.source(self.name)
        now = self.site.now()
        record.accepted += receipt.accepted
        record.duplicates += receipt.duplicates
        record.replaced += receipt.replaced
        record.rejected += receipt.rejected
        record.rows_at = now if receipt.accepted else record.rows_at
        record.silent &= not receipt.accepted
        record.date_order = record.date_order or date_order
        record.encoding = record.encoding or encoding
        tx.journal.save_source(record)
        tx.journal.add_rejections(self.name, receipt.rejections, now)
