"""How rows are read, as far as the settings leave that open: the first delivery decides, for good."""

from daemon.store.journal import Journal
from daemon.store.part import StorePart
from simulator.live.renames import with_successors
from simulator.reading import ReadOptions
from simulator.reading.options import Decided

_OF_THE_LOG = ("shape", "clock", "duration_unit")


class Decisions(StorePart):
    """What deliveries have shown of how rows are read."""

    def for_source(self, source: str, options: ReadOptions) -> ReadOptions:
        """Return the options with what a source's rows have shown of its encoding and its dates."""
        record = Journal(self._db).source(source)
        return options.changed(
            encoding=options.encoding or record.encoding, date_order=options.date_order or record.date_order
        )

    def for_events(self, options: ReadOptions) -> ReadOptions:
        """Return the options with what was decided of the log. It holds for all sources alike."""
        kept = self._state.decided or options
        return options.changed(
            **{name: getattr(options, name) or getattr(kept, name) for name in _OF_THE_LOG},
            columns=self._state.guessed_columns | options.columns,
            decided=kept.decided,
        )

    def keep(self, decided: ReadOptions, settings: ReadOptions) -> None:
        """Remember what was decided for events that are now stored, beyond what the settings say."""
        own = {name: getattr(decided, name) for name in _OF_THE_LOG if not getattr(settings, name)}
        self._state.decided = ReadOptions(decided=decided.decided, **own)
        guessed = {role: one for role, one in decided.columns.items() if role not in settings.columns}
        self._state.guessed_columns = guessed

    def keep_decimal(self, decided: ReadOptions) -> None:
        """Remember the decimal mark that a delivery has shown, unless one is known."""
        if decided.decided.decimal and not self._state.decimal:
            self._state.decimal = decided.decided.decimal

    def for_stored(self, options: ReadOptions) -> ReadOptions:
        """Return the options by which stored rows become a log. Their ids have been told apart already."""
        groups = with_successors(options.groups, self._state.successors)
        return options.changed(decided=Decided(decimal=self._state.decimal), reused_ids=False, groups=groups)
