"""Time `queuewatch forecast` and `queuewatch resequence` on a plan for the five-machine door line.

    python benchmarks/planning.py [--products 2500] [--runs 3]

Each time is a whole command, from starting Python to the JSON. A first run, which may have to
compile, is shown apart from the median of the others.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from simulator.analysis import analyze
from simulator.options import Options
from simulator.plant.doors import as_table, door_log, door_products


def timed(command: str, folder: Path, runs: int) -> Any:
    words = [sys.executable, "-m", "daemon", command, "plan.csv", "--model", "model.json", "--json", "-"]
    seconds = []
    for _ in range(1 + runs):
        begun = time.perf_counter()
        output = subprocess.run(words, cwd=folder, check=True, capture_output=True).stdout
        seconds.append(time.perf_counter() - begun)
    print(f"{command}: {statistics.median(seconds[1:]):.1f} s (first run {seconds[0]:.1f} s)")
    return json.loads(output)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--products", type=int, default=2500)
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "model.json").write_bytes(analyze(door_log(days=20), Options()).checked_model.to_json())
        as_table(door_products(args.products, seed=1)).to_csv(folder / "plan.csv", index=False)
        print(f"  {timed('forecast', folder, args.runs)['replications']} replications")
        proposal = timed("resequence", folder, args.runs)
    surges, wait_s = proposal["surges"], proposal["wait_s"]
    print(
        f"  {len(proposal['moves'])} moves take surges from {surges['before']:.1f} to {surges['after']:.1f}"
        f" and save {1 - wait_s['after'] / wait_s['before']:.0%} of the waiting, as simulated"
    )


if __name__ == "__main__":
    main()
