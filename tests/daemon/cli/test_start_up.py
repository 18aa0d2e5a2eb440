import json
import subprocess
import sys

import pytest

from rulemine.compiled import start_compiler
from simulator.plant.doors import as_tables, door_log
from simulator.plant.valves import valve_rows

RUN = """
import atexit, sys
from daemon.cli import main
atexit.register(lambda: print(*{"numba", "scipy", "fastapi", "plotly"} & set(sys.modules), file=sys.stderr))
main()
"""


@pytest.mark.parametrize("plant", ["doors", "valves"])
def test_a_small_log_loads_no_compiler_and_gives_what_the_compiled_code_gives(queuewatch, tmp_path, plant):
    rows = as_tables(door_log(days=2))[0] if plant == "doors" else valve_rows(weeks=4)
    rows.to_csv(tmp_path / "log.csv", index=False)
    words = ["analyze", str(tmp_path / "log.csv"), "--json", "-"]
    plain = subprocess.run(
        [sys.executable, "-W", "error::RuntimeWarning", "-c", RUN, *words], capture_output=True, text=True
    )
    assert (plain.returncode, plain.stderr.strip()) == (0, "")
    start_compiler()
    assert json.loads(plain.stdout) == json.loads(queuewatch(*words).out)
