"""Time each command, from starting Python to its last line, on plants of several shapes and two sizes.

    python benchmarks/commands.py [--plants doors valves] [--sizes 1 10] [--only analyze model]
    python benchmarks/commands.py --log LOG [--only analyze model]

The plants are those of plants.py. With `--against FOLDER`, a checkout of another commit runs each command
too, in turns with this one. Figures are medians, and an untimed run comes first, as it may have to compile.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

HERE = Path(__file__).resolve().parent
PLANTS = ("doors", "conveyor", "valves", "wide")
COMMANDS = {  # in an order in which each finds the files that it needs
    "init": "init LOG --out plant.toml",
    "analyze": "analyze LOG",
    "classic": "analyze LOG --method classic",
    "report": "analyze LOG --report report.html",
    "export": "analyze LOG --export plant.xlsx",
    "model": "analyze LOG --model model.json",
    "review": "review --model model.json",
    "flag": "flag plan.csv --model model.json",
    "forecast": "forecast plan.csv --model model.json",
    "resequence": "resequence plan.csv --model model.json",
    "open": "forecast --log LOG",
    "rules": "rules products.csv --min-support 0.3",
    "backtest": "backtest LOG",
}


def cost(command: str, log: list[str], folder: Path, checkout: Path) -> tuple[float, float]:
    """Return the seconds and the peak megabytes of one command."""
    model = "model.json" if checkout == HERE.parent else "other-model.json"
    stands_for = {"LOG": log, "model.json": [model]}
    words = [part for word in command.split() for part in stands_for.get(word, [word])]
    if command in (COMMANDS["init"], COMMANDS["model"]):
        (folder / words[-1]).unlink(missing_ok=True)
    environment = os.environ | {"PYTHONPATH": str(checkout)}
    begun = time.perf_counter()
    with (folder / "said.txt").open("w") as said:
        child = subprocess.Popen(
            [sys.executable, "-m", "daemon", *words], cwd=folder, env=environment, stdout=said, stderr=said
        )
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{command} failed: {(folder / 'said.txt').read_text()[-500:]}")
    return time.perf_counter() - begun, usage.ru_maxrss / 1024


def logs(args: argparse.Namespace, scratch: Path) -> Iterator[tuple[str, list[str], Path]]:
    """Yield the name of each input, the words that name its log, and the folder to work in."""
    if args.log:
        yield args.log.name, [str(args.log.resolve())], scratch
        return
    for plant in args.plants:
        for size in args.sizes:
            folder = (args.keep or scratch) / f"{plant}-{size}"
            if (
                not folder.exists()
            ):  # in a process of its own, as a child's peak memory starts at its parent's
                writer = [sys.executable, HERE / "plants.py", plant, folder, "--times", str(size)]
                subprocess.run(writer, check=True)
            with (folder / "events.csv").open() as lines:
                rows = sum(1 for _ in lines) - 1
            yield f"{plant}, {rows:,} rows", ["events.csv", "--products", "products.csv"], folder


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--plants", nargs="+", choices=PLANTS, default=PLANTS)
    parser.add_argument("--sizes", nargs="+", type=int, default=[1, 10])
    parser.add_argument("--log", type=Path, help="time this log, with the commands that need no other file")
    parser.add_argument("--only", nargs="+", choices=COMMANDS, default=list(COMMANDS))
    parser.add_argument("--against", type=Path, metavar="FOLDER")
    parser.add_argument("--runs", type=int, default=1)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the plants' files here")
    return parser.parse_args()


def main() -> None:
    args = arguments()
    checkouts = [*([args.against.resolve()] if args.against else []), HERE.parent]
    chosen = {name: command for name, command in COMMANDS.items() if name in args.only}
    if args.log:
        chosen = {name: command for name, command in chosen.items() if ".csv" not in command}
    with tempfile.TemporaryDirectory() as scratch:
        for number, (title, log, folder) in enumerate(logs(args, Path(scratch))):
            print(title + (": the other checkout, then this one" if args.against else ""))
            for checkout in checkouts if not number else ():
                cost(COMMANDS["model"], log, folder, checkout)
            for name, command in chosen.items():
                runs = [[cost(command, log, folder, one) for one in checkouts] for _ in range(args.runs)]
                medians = (map(statistics.median, zip(*own, strict=True)) for own in zip(*runs, strict=True))
                print(f"  {name:11}", *(f"{s:7.2f} s {mb:5.0f} MB" for s, mb in medians), flush=True)


if __name__ == "__main__":
    main()
