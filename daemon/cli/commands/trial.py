"""`queuewatch test-alert`: a trial alert through every hook."""

from daemon.cli.commands.serve import SettingsFile


def try_hooks(config: SettingsFile) -> None:
    """Send a test alert through every hook, whatever its filters, and say what happened."""
    from daemon.alerts.trial import try_all
    from daemon.cli.terminal import say
    from daemon.settings import load_settings
    from simulator.errors import InputError

    settings = load_settings(config)
    if not settings.alerts.hooks:
        raise InputError(f"{config} has no hook; add one under [[alerts.hooks]], as in docs/integrations.md")
    faults = try_all(settings)
    for name, fault in faults.items():
        say(f"{name}: failed: {fault}" if fault else f"{name}: delivered", "red" if fault else "green")
    if any(faults.values()):
        raise SystemExit(1)
