"""Ten-fold error of `rulemine.CBAClassifier`, beside scikit-learn's decision tree.

    python benchmarks/classifier.py tic-tac-toe.arff breast.w.arff vote.arff

The class is each table's last column. The folds are stratified, and drawn five times.
"""

import sys

import pandas as pd
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
from sklearn.tree import DecisionTreeClassifier

from rulemine import CBAClassifier
from simulator.reading import read_table, typed_frame


def main() -> None:
    folds = RepeatedStratifiedKFold(n_splits=10, n_repeats=5, random_state=0)
    for path in sys.argv[1:] or sys.exit(__doc__):
        table = typed_frame(read_table(path))
        rows = table.iloc[:, :-1]
        classes = table.iloc[:, -1].astype(str)
        ours = 1 - cross_val_score(CBAClassifier(), rows, classes, cv=folds).mean()
        peer = DecisionTreeClassifier(random_state=0)
        tree = 1 - cross_val_score(peer, pd.get_dummies(rows), classes, cv=folds).mean()
        rules = len(CBAClassifier().fit(rows, classes).decisions_.rules)
        print(f"{path}: error {ours:.1%} with {rules} rules; decision tree {tree:.1%}")


if __name__ == "__main__":
    main()
