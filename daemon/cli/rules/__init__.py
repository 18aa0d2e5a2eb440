"""`queuewatch rules`: rulemine on any table."""

from daemon.cli.rules.command import rules

__all__ = ["rules"]
