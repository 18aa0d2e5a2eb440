"""`queuewatch demo`: the real service on a simulated plant."""

from enum import StrEnum
from typing import Annotated

from typer import Argument

from daemon.cli import arguments as shared


class Plant(StrEnum):
    DOORS = "doors"
    SHOP = "shop"


def demo(
    plant: Annotated[Plant, Argument(help="A door line, or a job shop.")] = Plant.DOORS,
    json: shared.JsonOut = None,
) -> None:
    """Run the service on a simulated factory, and watch it find out what holds that up."""
    import sys
    import time

    from daemon.cli import outputs
    from daemon.cli.terminal import say
    from daemon.demo import doors, shop
    from daemon.server.running import stop_on_signal

    outputs.check_outputs([json], [])
    signals, quiet = stop_on_signal(), outputs.to_stdout(json)

    def tell(text: str, style: str = "") -> None:
        if signals:
            raise SystemExit(128 + signals[0])
        if not quiet:
            say(text, style)

    with (shop if plant == Plant.SHOP else doors).running_demo(tell) as story:
        outputs.write_json(json, story.play())
        if sys.stdout.isatty() and not quiet:
            say(f"\nThe service is still running at {story.url}. Ctrl-C stops it.", "bold")
            while not signals:
                time.sleep(0.1)
