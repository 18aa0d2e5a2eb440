"""The classifier behind scikit-learn's interface, without needing scikit-learn."""

from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from rulemine.arrays import Floats
from rulemine.cba.decisions import DecisionList
from rulemine.cba.training import train
from rulemine.checks import check_share, check_whole, named
from rulemine.thresholds import CANDIDATE_LIMIT, CLASS_RULE_CONFIDENCE, CLASS_RULE_SUPPORT

Table = pd.DataFrame | ArrayLike


@dataclass(eq=False)
class CBAClassifier:
    """Classifies by the first of a short list of association rules that a row matches.

    It takes text, numbers and missing cells as they are. It departs from the 1998 paper in ranking rules
    by a lower bound on their confidence, and in using open ranges on numbers. If there are more than `limit`
    candidate rules, only the shorter ones are tried. Probabilities come from the training rows, so run high.

    >>> doors = pd.DataFrame({"material": ["oak", "oak", "pine", "pine", "ash"]})
    >>> model = CBAClassifier().fit(doors, pd.Series(["high", "high", "low", "low", "low"], name="time"))
    >>> print(*model.decisions_.rules, sep="; ")
    if material is oak then time is high; otherwise time is low
    """

    min_support: float = CLASS_RULE_SUPPORT
    min_confidence: float = CLASS_RULE_CONFIDENCE
    max_length: int | None = None
    limit: int = CANDIDATE_LIMIT

    @classmethod
    def from_decisions(cls, decisions: DecisionList) -> Self:
        """Rebuild a fitted classifier from its stored `decisions_`."""
        return cls()._adopt(decisions)

    def fit(self, X: Table, y: ArrayLike) -> Self:
        """Learn the rules from the rows `X` and their classes `y`."""
        check_share("min_support", self.min_support)
        check_share("min_confidence", self.min_confidence, zero=True)
        check_whole("max_length", self.max_length)
        check_whole("limit", self.limit)
        table = _table(X)
        target = _target(y, len(table))
        decisions = train(table, target, self.min_support, self.min_confidence, self.max_length, self.limit)
        return self._adopt(decisions)

    def predict(self, X: Table) -> NDArray[Any]:
        """Return each row's likeliest class."""
        places = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[places])

    def predict_proba(self, X: Table) -> Floats:
        """Return each row's chance of each of `classes_`."""
        table = self._as_fitted(X)
        return self.decisions_.probabilities()[self.decisions_.deciding(table)]

    def explain(self, X: Table) -> pd.DataFrame:
        """Return each row's prediction with the rule that decided it, as `DecisionList.explain` does."""
        table = self._as_fitted(X)
        return self.decisions_.explain(table)

    def score(self, X: Table, y: ArrayLike) -> float:
        """Return the share of rows classified rightly."""
        predicted = self.predict(X)
        return float(np.mean(predicted == _target(y, len(predicted)).to_numpy()))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters. `deep` is scikit-learn's, and changes nothing here."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **params: Any) -> Self:
        """Change parameters for the next fit."""
        if unknown := params.keys() - self.get_params().keys():
            raise ValueError(
                f"there is no parameter {min(unknown)!r}; there are {', '.join(self.get_params())}"
            )
        vars(self).update(params)
        return self

    def __sklearn_tags__(self) -> object:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags  # only scikit-learn calls this

        inputs = InputTags(allow_nan=True, categorical=True, string=True)
        return Tags(
            "classifier", TargetTags(required=True), classifier_tags=ClassifierTags(), input_tags=inputs
        )

    def _adopt(self, decisions: DecisionList) -> Self:
        self.decisions_ = decisions
        self.classes_ = np.array(decisions.classes)
        self.n_features_in_ = len(decisions.seen)
        return self

    def _as_fitted(self, X: Table) -> pd.DataFrame:
        """Return `X` as a table with the columns met in training."""
        if not hasattr(self, "decisions_"):
            raise ValueError("this classifier is not fitted yet; call fit first")
        table = _table(X)
        names = [condition.attribute for condition in self.decisions_.seen]
        if not isinstance(X, pd.DataFrame):
            if table.shape[1] != len(names):
                raise ValueError(
                    f"X has {table.shape[1]} columns, but the classifier was fitted on {len(names)}"
                )
            return table.set_axis(names, axis=1)
        if lacking := [name for name in names if name not in table]:
            raise ValueError(f"X has no column {lacking[0]!r}, which the classifier was fitted on")
        return table


def _table(X: Table) -> pd.DataFrame:
    if not isinstance(X, pd.DataFrame):
        cells = np.asarray(X, None if isinstance(X, np.ndarray) else object)
        if cells.ndim != 2:
            raise ValueError("X must be a DataFrame or a dense array of rows and columns")
        X = pd.DataFrame(cells)
    return named(X.infer_objects())


def _target(y: ArrayLike, rows: int) -> pd.Series:
    labels = np.asarray(y, object)
    if not rows or labels.shape not in ((rows,), (rows, 1)):
        raise ValueError(f"X has {rows} rows and y has the shape {labels.shape}; give rows with a class each")
    target = pd.Series(labels.ravel(), name=getattr(y, "name", None)).infer_objects()
    if target.hasnans:
        raise ValueError("y has missing values; leave out the rows whose class is not known")
    if target.dtype.kind == "f" and (target % 1).any():
        raise ValueError(
            "y has fractions, so it is a quantity; cut it into classes first, as pandas.qcut does"
        )
    return target
