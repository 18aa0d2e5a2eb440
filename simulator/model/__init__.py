"""All that is learnt from a history, as plain data that is saved in one JSON file."""

from simulator.model.model import Model, Verdict
from simulator.model.survey import Survey

__all__ = ["Model", "Survey", "Verdict"]
