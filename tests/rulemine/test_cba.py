import pickle

import numpy as np
import pandas as pd
import pytest
from pydantic import TypeAdapter
from sklearn.base import clone, is_classifier
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline

from rulemine import CBAClassifier, DecisionList
from rulemine.conditions import matches


@pytest.fixture
def doors():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "material": rng.choice(["oak", "pine", "ash"], 400),
            "height": rng.choice([1900, 2000, 2100, 2400], 400),
            "glazed": rng.random(400) < 0.5,
        }
    )
    time = np.select(
        [(table["material"] == "oak") & (table["height"] > 2000), table["glazed"]], ["high", "medium"], "low"
    )
    return table, pd.Series(time, name="time")


def test_planted_classes_are_learnt_and_the_first_matching_rule_decides(doors):
    table, time = doors
    model = CBAClassifier().fit(table[:300], time[:300])
    explained = model.explain(table[300:])
    assert explained["prediction"].tolist() == model.predict(table[300:]).tolist() == time[300:].tolist()
    first = np.argmax([matches(table[300:], rule.antecedent) for rule in model.decisions_.rules], axis=0)
    assert explained["rule"].tolist() == [model.decisions_.rules[place] for place in first]
    assert [rule.consequent[0].values[0] for rule in explained["rule"]] == time[300:].tolist()
    assert model.predict_proba(table).sum(axis=1) == pytest.approx(1)


def test_a_rules_measures_are_those_of_the_training_rows(random_table):
    table = random_table(4, rows=200).dropna(subset="e")
    rules = CBAClassifier().fit(table.drop(columns="e"), table["e"]).decisions_.rules[:-1]
    assert len(rules) > 3
    for rule in rules:
        given, then = matches(table, rule.antecedent), matches(table, rule.consequent)
        assert (rule.count, rule.confidence) == ((given & then).sum(), then[given].mean())
        assert rule.lift == pytest.approx(then[given].mean() / then.mean())


def test_an_unseen_value_or_extreme_is_named_and_a_blank_is_not(doors):
    later = pd.DataFrame({"material": ["teak", "oak", None], "height": [2000, 3000, None], "glazed": False})
    explained = CBAClassifier().fit(*doors).explain(later)
    assert explained["unseen"].tolist() == [("material",), ("height",), ()]
    assert explained["prediction"][1] == "high"


@pytest.mark.parametrize(
    "labels", [lambda time: time, lambda time: time.str.len(), lambda time: time == "low"]
)
def test_a_classifier_is_rebuilt_from_json_or_a_pickle(doors, labels):
    table, time = doors
    model, stored = CBAClassifier().fit(table, labels(time)), TypeAdapter(DecisionList)
    rebuilt = CBAClassifier.from_decisions(stored.validate_json(stored.dump_json(model.decisions_)))
    for other in (rebuilt, pickle.loads(pickle.dumps(model))):
        assert other.explain(table).equals(model.explain(table))


def test_it_works_in_scikit_learn_on_frames_and_arrays(doors):
    table, time = doors
    assert is_classifier(CBAClassifier())
    assert clone(CBAClassifier(min_support=0.2)).min_support == 0.2
    pipeline = make_pipeline(SimpleImputer(strategy="most_frequent"), CBAClassifier())
    assert cross_val_score(pipeline, table.astype(object), time, cv=2).min() == 1
    grid = GridSearchCV(CBAClassifier(), {"max_length": [1, 3]}, scoring="neg_log_loss", cv=2)
    assert grid.fit(table, time).best_params_ == {"max_length": 3}


def test_with_one_class_or_nothing_to_go_by_the_commonest_class_is_predicted(doors):
    table, time = doors
    assert set(CBAClassifier().fit(table, ["low"] * 400).predict(table)) == {"low"}
    assert set(CBAClassifier().fit(table[[]], time).predict(table)) == {time.mode()[0]}
    assert len(CBAClassifier().fit(table, time).explain(table[:0])) == 0


def test_misuse_is_refused_with_its_cause(doors):
    table, time = doors
    model = CBAClassifier().fit(table, time)
    for call, message in [
        (lambda: CBAClassifier().predict(table), "not fitted"),
        (lambda: model.predict(table[["material"]]), "no column 'height'"),
        (lambda: model.predict([[1]]), "1 columns"),
        (lambda: model.fit(table, time[:5]), "400 rows"),
        (lambda: model.fit(table, time.where(time == "low")), "missing values"),
        (lambda: model.fit(table, np.arange(400) / 7), "cut it into classes"),
        (lambda: model.set_params(support=1), "no parameter 'support'"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


@pytest.mark.parametrize(("name", "most"), [("tic-tac-toe.arff", 0.01), ("breast.w.arff", 0.05)])
def test_ten_fold_error_is_near_the_published_one(public_data, name, most):
    with (public_data / name).open() as lines:
        next(line for line in lines if line.lower().startswith("@data"))
        table = pd.read_csv(lines, header=None, na_values="?", comment="%")
    folds = StratifiedKFold(10, shuffle=True, random_state=0)
    assert (
        1 - cross_val_score(CBAClassifier(), table.iloc[:, :-1], table.iloc[:, -1], cv=folds).mean() <= most
    )
