"""The current plan. Its rows are kept as they came, so that any later model can read them."""

import pyarrow as pa

from daemon.store.part import Part
from daemon.store.state import PlanNote
from simulator.reading import Table


class CurrentPlan(Part):
    def save(self, table: Table, note: PlanNote) -> None:
        """Replace the plan, and drop what was worked out for the last."""
        sink, state = pa.BufferOutputStream(), self._state
        with pa.ipc.new_stream(sink, table.data.schema) as writer:
            writer.write_table(table.data)
        state.plan, state.plan_rows = note, sink.getvalue().to_pybytes()
        state.forecast = state.proposal = None
        state.proposal_file = b""

    def table(self) -> Table | None:
        if (note := self._state.plan) is None:
            return None
        return Table.from_arrow(pa.ipc.open_stream(self._state.plan_rows).read_all(), note.name)
