"""`queuewatch backup`: a copy of the store."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from daemon.cli.commands.serve import SettingsFile


def backup(
    target: Annotated[Path, Argument(metavar="OUT", help="A new file.")], config: SettingsFile
) -> None:
    """Copy all that the service has stored, also while it runs."""
    from daemon.cli.terminal import say
    from daemon.settings import load_settings
    from daemon.store import back_up
    from daemon.store.database import FILE

    folder = load_settings(config).data_dir
    back_up(folder, target)
    say(f"Wrote {target} ({target.stat().st_size / 1e6:,.1f} MB).")
    say(f"To restore it, stop the service, empty {folder} and put the copy there as {FILE}.")
