"""Taking rows in: stored, looked at and alerted on in one transaction, with their source's position."""

from daemon.service.intake.feed import HTTP, Intake
from daemon.service.intake.receipt import Receipt

__all__ = ["HTTP", "Intake", "Receipt"]
