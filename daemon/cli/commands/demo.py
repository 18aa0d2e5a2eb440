"""`queuewatch demo`: the real service on a simulated plant."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from daemon.cli import arguments as shared
from simulator.errors import InputError


class DemoPlant(StrEnum):
    """The plants that the demo can play."""

    DOORS = "doors"
    SHOP = "shop"


def demo(
    plant: Annotated[DemoPlant, Argument(help="A door line, or a job shop.")] = DemoPlant.DOORS,
    files: Annotated[
        Path | None, Option(metavar="FOLDER", help="Only write the plant's sample files into this folder.")
    ] = None,
    json: shared.JsonOut = None,
) -> None:
    """Run the service on a simulated factory, and watch it find out what holds that up."""
    if files and json:
        raise InputError("--files runs no service, so there is no JSON to write; leave out one of the two")
    if files:
        _write_samples(plant, files)
    else:
        _play(plant, json)


def _write_samples(plant: DemoPlant, folder: Path) -> None:
    from daemon.cli import outputs
    from daemon.cli.terminal import say
    from daemon.demo.samples import door_files, shop_files
    from simulator.wording import counted

    tables = shop_files() if plant == DemoPlant.SHOP else door_files()
    contents = {folder / name: table.to_csv(index=False).encode() for name, table in tables.items()}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for path, content in contents.items():
            if path.exists() and path.read_bytes() != content:
                raise InputError(f"{path} exists and is not the sample; give --files another folder")
    except OSError as error:
        raise InputError(f"cannot write into {folder}: {error.strerror}") from None
    for path, content in contents.items():
        outputs.write_file(path, content)
        say(f"Wrote {path}, with {counted(len(tables[path.name]), 'row')}.")


def _play(plant: DemoPlant, json: Path | None) -> None:
    import sys
    import time

    from daemon.cli import outputs
    from daemon.cli.terminal import say
    from daemon.demo import doors, shop
    from daemon.server.running import stop_on_signal

    outputs.check_outputs([json], [])
    signals = stop_on_signal()
    quiet = outputs.to_stdout(json)

    def tell(text: str, style: str = "") -> None:
        if signals:
            raise SystemExit(128 + signals[0])
        if not quiet:
            say(text, style)

    with (shop if plant == DemoPlant.SHOP else doors).running_demo(tell) as story:
        outputs.write_json(json, story.play())
        if sys.stdout.isatty() and not quiet:
            say(f"\nThe service is still running at {story.url}. Ctrl-C stops it.", "bold")
            while not signals:
                time.sleep(0.1)
