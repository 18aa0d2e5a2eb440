"""`queuewatch rules`: rulemine on any table."""

from daemon.cli.commands.rules.command import rules

__all__ = ["rules"]
