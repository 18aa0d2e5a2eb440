"""Keeping the rule by which ids come round in step with the rows."""

from dataclasses import replace

import pandas as pd

from daemon.service.queues import watch
from daemon.service.site import Site
from daemon.store import Transaction
from daemon.store.selections import active_since, among
from daemon.store.state import ReuseEvidence
from simulator.reading.reuse.learning import learn_reuse
from simulator.reading.reuse.rule import Reuse
from simulator.thresholds.reading import FEWEST_RETURNS

_PRODUCTS = 5000  # the latest, that it is learnt from
_AGAIN_AT = 1.5  # times the rows
_MOST_RETURNS = 50  # it is also learnt again when returns to the beginning have doubled, or after so many


def learn_if_due(site: Site, tx: Transaction, returns: int) -> None:
    """Learn the rule again if the log has grown by half, or many products went back to the beginning."""
    seen = tx.state.reuse_evidence
    if returns:
        tx.state.reuse_evidence = seen = replace(seen, returns_since=seen.returns_since + returns)
    suspicious = seen.returns_since >= max(FEWEST_RETURNS, min(seen.returns, _MOST_RETURNS))
    if suspicious or tx.state.rows_taken >= _AGAIN_AT * seen.rows:
        learn(site, tx)


def learn(site: Site, tx: Transaction) -> None:
    """Learn the rule again, and apply it to all stored rows if it is another."""
    seen = tx.state.reuse_evidence
    before = tx.state.reuse
    since = tx.timeline.latest(_PRODUCTS)
    is_on = site.read_options.reused_ids
    tx.state.reuse = reuse = _learnt(site, tx, since) if is_on else Reuse()
    tx.state.reuse_evidence = ReuseEvidence(tx.state.rows_taken, seen.returns + seen.returns_since)
    if (reuse.is_rule, reuse.entries) == (before.is_rule, before.entries):
        return
    was_mistaken = before.is_rule and not reuse.is_rule and not since  # as the whole log shows
    spans = tx.uses.join_all() if was_mistaken or not is_on else []
    if spans := spans + tx.uses.split_all():
        watch.mark(tx, spans)
        tx.state.model_outdated = True
        tx.state.rows_surveyed = 0


def _learnt(site: Site, tx: Transaction, since: float) -> Reuse:
    recent = tx.uses.with_those_before(tx.products.selected(active_since(since)))
    if (loaded := tx.load.log(among(recent), site.read_options, {})) is None:
        return Reuse()
    ids = pd.factorize(pd.Index(tx.uses.ids_in_the_log(loaded.ids)))[0]
    return learn_reuse(replace(loaded.log, product=ids[loaded.log.product]))
