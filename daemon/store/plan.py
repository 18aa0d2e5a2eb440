"""The current plan. Its rows are kept as they came, so that any later model can read them."""

import pyarrow as pa

from daemon.store.part import StorePart
from daemon.store.state import PlanNote
from simulator.reading import Table


class PlanRows(StorePart):
    """The rows of the current plan, and of the one before it."""

    def save(self, table: Table, note: PlanNote) -> None:
        """Replace the plan, and drop what was worked out for the last."""
        sink = pa.BufferOutputStream()
        state = self._state
        with pa.ipc.new_stream(sink, table.data.schema) as writer:
            writer.write_table(table.data)
        rows = sink.getvalue().to_pybytes()
        if rows != state.plan_rows:
            state.last_plan = state.plan
            state.last_plan_rows = state.plan_rows
        state.plan = note
        state.plan_rows = rows
        state.forecast = state.proposal = None
        state.forecast_products = []
        state.proposal_file = b""

    def table(self) -> Table | None:
        """Return the current plan as it came, or None."""
        return _table(self._state.plan, self._state.plan_rows)

    def last_table(self) -> Table | None:
        """Return the plan that the current one replaced."""
        return _table(self._state.last_plan, self._state.last_plan_rows)


def _table(note: PlanNote | None, rows: bytes) -> Table | None:
    return Table.from_arrow(pa.ipc.open_stream(rows).read_all(), note.name) if note else None
