"""`queuewatch demo`: the real service on a simulated door line."""

from daemon.cli import arguments as shared


def demo(json: shared.JsonOut = None) -> None:
    """Run the service on a simulated door factory, and watch it find out what jams the line."""
    import sys
    import time

    from daemon.cli import outputs
    from daemon.cli.terminal import say
    from daemon.demo import running_demo
    from daemon.web.server import stop_on_signal

    outputs.check_outputs([json], [])
    signals, quiet = stop_on_signal(), outputs.to_stdout(json)

    def tell(text: str, style: str = "") -> None:
        if signals:
            raise SystemExit(128 + signals[0])
        if not quiet:
            say(text, style)

    with running_demo(tell) as story:
        outputs.write_json(json, story.play())
        if sys.stdout.isatty() and not quiet:
            say(f"\nThe service is still running at {story.url}. Ctrl-C stops it.", "bold")
            while not signals:
                time.sleep(0.1)
