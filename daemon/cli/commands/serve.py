"""`queuewatch serve`: the service."""

from pathlib import Path
from typing import Annotated

from typer import Option

SettingsFile = Annotated[Path, Option("--config", metavar="FILE", help="The settings file.")]


def serve(config: SettingsFile) -> None:
    """Run the service: take rows in, watch the queues, mine, flag and alert."""
    import logging

    from daemon.server.running import serving, stop_on_signal
    from daemon.service.systemd import Supervisor
    from daemon.settings import load_settings

    settings, signals, supervisor = load_settings(config), stop_on_signal(), Supervisor()
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", level=logging.WARNING)
    log = logging.getLogger("daemon")  # only ours says more: httpx would log addresses, which may hold keys
    log.setLevel(logging.INFO)
    with serving(settings) as service:
        log.info("serving %s from %s", settings.server.listen, settings.data_dir)
        supervisor.ready()
        while not signals and not service.stopping.wait(0.1):
            if not service.problems():
                supervisor.alive()
        supervisor.stopping()
    log.info("stopped")
    if not signals:
        raise SystemExit(1)
