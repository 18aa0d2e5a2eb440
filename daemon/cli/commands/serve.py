"""`queuewatch serve`: the service."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from simulator.errors import InputError

if TYPE_CHECKING:
    from daemon.settings import Settings

SettingsFile = Annotated[Path, Option("--config", metavar="FILE", help="The settings file.")]
USUAL_FILE = Path("queuewatch.toml")


def serve(
    config: Annotated[
        Path | None, Option(metavar="FILE", help=f"The settings file. Unset: {USUAL_FILE}, or else none.")
    ] = None,
) -> None:
    """Run the service: take rows in, watch the queues, mine, flag and alert."""
    import logging

    from daemon.server.running import serving, stop_on_signal
    from daemon.service.systemd import Supervisor

    settings = _settings(config)
    signals = stop_on_signal()
    supervisor = Supervisor()
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", level=logging.WARNING)
    log = logging.getLogger("daemon")  # only ours says more: httpx would log addresses, which may hold keys
    log.setLevel(logging.INFO)
    with serving(settings) as service:
        log.info("serving %s from %s", settings.server.url, settings.data_dir)
        supervisor.ready()
        while not signals and not service.stopping.wait(0.1):
            if not service.problems():
                supervisor.alive()
        supervisor.stopping()
    log.info("stopped")
    if not signals:
        raise SystemExit(1)


def _settings(config: Path | None) -> "Settings":
    """Return the file's settings, or else the defaults, with which the start page asks for a log."""
    from daemon.settings import load_settings, parse_settings

    if config is None and not USUAL_FILE.exists():
        return parse_settings({"data_dir": "queuewatch-data"}, Path.cwd())
    settings = load_settings(config or USUAL_FILE)
    if settings.timezone is None:
        raise InputError('the service needs the plant\'s zone in its settings, as timezone = "Europe/Prague"')
    return settings
