"""The sentences that say how far to trust a simulation."""

from simulator.flagging.flags import flag_batches
from simulator.log import Products
from simulator.methods import METHODS
from simulator.model import Model
from simulator.model.validation import FinishMethod
from simulator.wording import counted, duration, listed

_SOURCES: dict[FinishMethod, str] = {
    "simulation": "the simulation",
    "simulation and past stays": "the simulation, mixed with how long past visits took",
    "past stays": "how long past visits took, and not from today's queues",
}


def caveats(plan: Products, model: Model) -> tuple[str, ...]:
    """Say how far to trust a simulation of this plan."""
    notes = [_fit_in_words(model)]
    if caveat := METHODS[model.method].simulation_caveat:
        notes.append(caveat)
    elif unknown := [flag.batch for flag in flag_batches(plan, model) if flag.unseen or flag.blank]:
        notes.append(f"Blank or unseen values may hide a slowdown in {listed(unknown, 5)}.")
    return tuple(notes)


def finish_caveat(model: Model, method: FinishMethod) -> str:
    """Say what gave the finish times of a plant at work, and how that has done."""
    tried = "Too few products were done lately to check them, so their ranges may be too narrow."
    if check := model.trust and model.trust.finish:
        tried = (
            f"Tried on {counted(check.products, 'product')} of days that it was not learnt from, that was "
            f"off by {duration(check.error_s)} on average, and {check.within:.0%} were within their range. "
            "The ranges here allow for those errors."
        )
    mostly = "mostly from what products at the same machine have had left, and in part "
    return f"Finish times come {'' if model.simulation_fits else mostly}from {_SOURCES[method]}. {tried}"


def _fit_in_words(model: Model) -> str:
    if model.trust is None:
        return "The model has not been checked against recent days, so take these figures as a rough guide."
    errors = (
        f"On the last {counted(model.trust.days, 'working day')}, peak queues were usually off by "
        f"{model.trust.peak_error:.0%} and times through the plant by {model.trust.lead_time_error:.0%}."
    )
    return {
        "good": f"The model fits the log well. {errors}",
        "fair": f"The model fits the log only roughly. {errors}",
        "poor": f"The model fits the log badly: do not plan by its queues. {errors}",
    }[model.trust.fit]
