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
    """A mining run knows only the verdicts from before it began. `stored` has those given since too."""
    followed = mined.following(stored)
    return replace(followed, rules=tuple(dict.fromkeys([*mined.rules, *followed.rules])))
