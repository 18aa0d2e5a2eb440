"""The command line: its commands, and what they share. Imports are lazy, so that `--help` is quick."""

from daemon.cli.app import main

__all__ = ["main"]
