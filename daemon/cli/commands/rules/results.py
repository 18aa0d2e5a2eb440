"""Itemsets and rules as JSON, and for a person."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from daemon.cli.commands.rules.tables import Fills
from daemon.cli.outputs import write_json
from daemon.cli.terminal import say, say_list, say_table
from daemon.documents.findings import conditions_document
from rulemine import Rule, Verdict
from simulator.wording import counted

TELLING_PCS = 0.1  # below this a rule says little more than that its consequent is common, and goes last
MEASURES = ("count", "support", "confidence", "lift", "pcs", "all_confidence", "cross_support")


@dataclass(frozen=True)
class Review:
    found: int
    rules: Sequence[Rule]  # those left by pruning
    verdicts: Sequence[Verdict]
    fills: Fills | None


def give_itemsets(frame: pd.DataFrame, kind: str, top: int, json: Path | None) -> None:
    frame = frame.sort_values("support", ascending=False, kind="stable").rename(columns={"itemset": "items"})
    if write_json(json, json and {"itemsets": _records(frame)}):
        say(counted(len(frame), f"{kind} itemset") + _first(top, len(frame)), "bold")
        rows = [
            [", ".join(one["items"]), f"{one['count']:,.10g}", f"{one['support']:.1%}"]
            for one in _records(frame.head(top))
        ]
        if rows:
            say_table(["Items", "Rows", "Support"], rows)
        else:
            say("Try a lower --min-support.")


def give_rules(review: Review, top: int, json: Path | None) -> None:
    if write_json(json, json and _document(review)):
        _show_rules(review, top)
        _show_verdicts(review.verdicts, top)
        if review.fills:
            _show_fills(review.fills, top)


def _records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    lists = pa.array(frame["items"]).cast(pa.large_list(pa.string())).to_pylist()
    rows = zip(lists, frame["count"].tolist(), frame["support"].tolist(), strict=True)
    return [{"items": items, "count": count, "support": support} for items, count, support in rows]


def _document(review: Review) -> dict[str, object]:
    verdicts = {verdict.rule.id: verdict for verdict in review.verdicts}
    document = {
        "found": review.found,
        "rules": [_rule_document(rule, verdicts) for rule in review.rules],
        "verdicts": [_rule_document(verdict.rule, verdicts) for verdict in review.verdicts],
    }
    if review.fills:
        for name, cells in {"fills": review.fills.made, "conflicts": review.fills.conflicts}.items():
            ids = cells["rule"].map({rule: rule.id for rule in set(cells["rule"])})
            document[name] = cells[["line", "attribute", "value"]].assign(rule=ids).to_dict("records")
    return document


def _rule_document(rule: Rule, verdicts: dict[str, Verdict]) -> dict[str, object]:
    id = rule.id
    verdict = verdicts.get(id)
    return {
        "id": id,
        "antecedent": conditions_document(rule.antecedent),
        "consequent": conditions_document(rule.consequent),
        **{name: getattr(rule, name) for name in MEASURES},
        "verdict": verdict and _word(verdict),
        "note": verdict.note if verdict else "",
    }


def _show_rules(review: Review, top: int) -> None:
    judged = {(frozenset(one.rule.antecedent), frozenset(one.rule.consequent)) for one in review.verdicts}
    waiting = [
        one for one in review.rules if (frozenset(one.antecedent), frozenset(one.consequent)) not in judged
    ]
    waiting.sort(key=lambda rule: rule.pcs < TELLING_PCS)
    say(f"{counted(review.found, 'rule')}, {len(waiting):,} to review{_first(top, len(waiting))}", "bold")
    if not review.found:
        say("Try a lower --min-support or --min-confidence.")
    if waiting:
        rows = [
            [one.id, str(one), f"{one.support:.1%}", f"{one.confidence:.1%}", f"{one.lift:.2f}"]
            for one in waiting[:top]
        ]
        say_table(["Id", "Rule", "Support", "Confidence", "Lift"], rows, text_columns=2)
        say("To judge one, run this again with --accept ID or --dismiss ID.", "dim")


def _show_verdicts(verdicts: Sequence[Verdict], top: int) -> None:
    if verdicts:
        say(
            f"\n{counted(len(verdicts), 'verdict')}{f'; the last {top}' if len(verdicts) > top else ''}:",
            "bold",
        )
        say_list(
            (f"{one.rule.id} {_word(one)}", f"{one.rule} ({one.note})" if one.note else str(one.rule))
            for one in verdicts[-top:]
        )


def _show_fills(fills: Fills, top: int) -> None:
    say(f"\nWrote {fills.path} with {counted(len(fills.made), 'blank')} filled.", "bold")
    say_list(
        (f"{cells:,} by", str(rule)) for rule, cells in fills.made["rule"].value_counts().head(top).items()
    )
    if disputed := len(fills.conflicts.drop_duplicates(["line", "attribute"])):
        say(f"Accepted rules disagree on {counted(disputed, 'cell')}, left blank; --json lists them.")


def _word(verdict: Verdict) -> str:
    return "accepted" if verdict.accepted else "dismissed"


def _first(top: int, total: int) -> str:
    return f"; the first {top}:" if total > top else ":" if total else "."
