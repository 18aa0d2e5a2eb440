"""What would help the plant most with its usual work, whatever the current plan is."""

import threading
from functools import partial
from pathlib import Path

from daemon.documents.forecasts import AdviceDocument, advice_document
from daemon.service.learning.child import run_apart
from daemon.service.learning.mining import recent_log
from daemon.service.site import Site, stored_model
from daemon.settings import Settings
from daemon.store import Store, Transaction, reading
from simulator.history import History
from simulator.live.underway import work_in_history
from simulator.model import Model
from simulator.options import Options
from simulator.plant.advice import advise, refusal
from simulator.plant.scenario import Scenario

_turn = threading.Lock()  # several readers of one page ask at once, and one answer serves them all


def usual_advice(history: History, model: Model, options: Options) -> AdviceDocument:
    """Try remedies from the end of the history on, with work arriving as it has lately."""
    if refused := refusal(model):
        return advice_document(refused)
    products, underway = work_in_history(history, model, options)
    scenario = Scenario(start=history.last, underway=underway, usual_work=True, disruptions=True)
    return advice_document(advise(products, model, scenario))


def kept_advice(tx: Transaction, model: Model) -> AdviceDocument | None:
    """Return the advice of the current model, if it is known without a simulation."""
    if refused := refusal(model):
        return advice_document(refused)
    return tx.state.advice.get(tx.state.revision or "")


def advise_stored(site: Site, store: Store, stopping: threading.Event) -> AdviceDocument:
    """Return the advice of the current model. The first call works it out, in a child process."""
    with _turn:
        with reading(store.path) as tx:
            if kept := kept_advice(tx, site.mined_model(tx)):
                return kept
        work = partial(_in_child, store.path, site.settings)
        revision, advice = run_apart(work, site.settings.mining.timeout, stopping)
        with store.writing() as tx:
            tx.state.advice = {revision: advice}
    return advice


def _in_child(path: Path, settings: Settings) -> tuple[str, AdviceDocument]:
    options = settings.options()
    with reading(path) as tx:
        log, _ = recent_log(tx, settings)
        model = stored_model(tx)
        revision = tx.state.revision
    assert model and revision
    return revision, usual_advice(model.window(log, options), model, options)
