"""What people make of findings and rules. A verdict is part of the stored model."""

from dataclasses import replace

from daemon.service import flagging
from daemon.service.site import Site
from daemon.store import Transaction
from simulator.model import Model


def store_verdicts(site: Site, tx: Transaction, model: Model) -> None:
    """Store the current model with changed verdicts, and judge again all that is not yet made."""
    site.learn(tx, model)
    flagging.judge_again(site, tx)


def with_latest_verdicts(mined: Model, stored: Model) -> Model:
    """Return the mined model with the verdicts of the `stored` one, as some may be newer than the run."""
    followed = mined.following(stored)
    return replace(followed, rules=tuple(dict.fromkeys([*mined.rules, *followed.rules])))
