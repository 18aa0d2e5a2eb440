"""Itemsets and rules as JSON, and for a person."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pyarrow as pa

from daemon.cli.commands.rules.tables import Fills
from daemon.cli.outputs import write_json
from daemon.cli.terminal import say, say_list, say_table
from daemon.documents.findings import verdict_word
from daemon.documents.table_rules import (
    CellDocument,
    Itemset,
    ItemsetList,
    TableRules,
    TableRulesWithFills,
    table_rule_document,
)
from rulemine import Rule, Verdict
from simulator.wording import counted

TELLING_PCS = 0.1  # below this a rule says little more than that its consequent is common, and goes last


@dataclass(frozen=True)
class FoundRules:
    """What a run on a table has found and done."""

    found: int  # before pruning
    rules: Sequence[Rule]  # those left by pruning
    verdicts: Sequence[Verdict]
    fills: Fills | None


def give_itemsets(frame: pd.DataFrame, kind: str, top: int, json: Path | None) -> None:
    """Write all itemsets as JSON if asked, and print the commonest."""
    frame = frame.sort_values("support", ascending=False, kind="stable")
    if write_json(json, json and ItemsetList(itemsets=_itemsets(frame))):
        say(counted(len(frame), f"{kind} itemset") + _first(top, len(frame)), "bold")
        rows = [
            [", ".join(one.items), f"{one.count:,.10g}", f"{one.support:.1%}"]
            for one in _itemsets(frame.head(top))
        ]
        if rows:
            say_table(["Items", "Rows", "Support"], rows)
        else:
            say("Try a lower --min-support.")


def give_rules(result: FoundRules, top: int, json: Path | None) -> None:
    """Write all rules as JSON if asked, and print those to review first."""
    if write_json(json, json and _document(result)):
        _show_rules(result, top)
        _show_verdicts(result.verdicts, top)
        if result.fills:
            _show_fills(result.fills, top)


def _itemsets(frame: pd.DataFrame) -> list[Itemset]:
    items = pa.array(frame["itemset"]).cast(pa.large_list(pa.string())).to_pylist()
    return list(map(Itemset, items, frame["count"].tolist(), frame["support"].tolist()))


def _document(result: FoundRules) -> TableRules:
    verdicts = {verdict.rule.id: verdict for verdict in result.verdicts}
    document = TableRules(
        found=result.found,
        rules=[table_rule_document(rule, verdicts.get(rule.id)) for rule in result.rules],
        verdicts=[table_rule_document(verdict.rule, verdict) for verdict in result.verdicts],
    )
    if result.fills is None:
        return document
    fills = _cells(result.fills.made)
    conflicts = _cells(result.fills.conflicts)
    return TableRulesWithFills.of(document, fills=fills, conflicts=conflicts)


def _cells(cells: pd.DataFrame) -> list[CellDocument]:
    ids = cells["rule"].map({rule: rule.id for rule in set(cells["rule"])})
    rows = cells[["line", "attribute", "value"]].assign(rule=ids).to_dict("records")
    return [CellDocument.model_validate(row) for row in rows]


def _show_rules(result: FoundRules, top: int) -> None:
    judged = {(frozenset(one.rule.antecedent), frozenset(one.rule.consequent)) for one in result.verdicts}
    waiting = [
        one for one in result.rules if (frozenset(one.antecedent), frozenset(one.consequent)) not in judged
    ]
    waiting.sort(key=lambda rule: rule.pcs < TELLING_PCS)
    say(f"{counted(result.found, 'rule')}, {len(waiting):,} to review{_first(top, len(waiting))}", "bold")
    if not result.found:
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
            (
                f"{one.rule.id} {verdict_word(one.accepted)}",
                f"{one.rule} ({one.note})" if one.note else str(one.rule),
            )
            for one in verdicts[-top:]
        )


def _show_fills(fills: Fills, top: int) -> None:
    say(f"\nWrote {fills.path} with {counted(len(fills.made), 'blank')} filled.", "bold")
    say_list(
        (f"{cells:,} by", str(rule)) for rule, cells in fills.made["rule"].value_counts().head(top).items()
    )
    if disputed := len(fills.conflicts.drop_duplicates(["line", "attribute"])):
        say(f"Accepted rules disagree on {counted(disputed, 'cell')}, left blank; --json lists them.")


def _first(top: int, total: int) -> str:
    return f"; the first {top}:" if total > top else ":" if total else "."
