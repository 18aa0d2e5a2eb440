"""The settings file: its sections, and how it is read."""

from daemon.settings.file import load_settings, parse_settings
from daemon.settings.sections import Settings
from daemon.settings.values import parse_duration

__all__ = ["Settings", "load_settings", "parse_duration", "parse_settings"]
