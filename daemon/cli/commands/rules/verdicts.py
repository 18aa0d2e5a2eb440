"""The file that remembers verdicts from run to run."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, Self

from pydantic import TypeAdapter, ValidationError

from daemon.cli.commands.rules.tables import Source
from daemon.cli.outputs import write_file
from rulemine import Condition, Rule, Verdict, learn_bins
from rulemine.bins import Bins
from simulator.errors import InputError


@dataclass(frozen=True)
class Ledger:
    """Verdicts, and their ranges: if those were learnt anew, a dismissed rule would return with new edges."""

    format: Literal[1]
    verdicts: tuple[Verdict, ...]
    bins: dict[str, dict[str, tuple[Condition, ...]]] = field(default_factory=dict)  # by options and column

    @classmethod
    def open(cls, path: Path) -> Self:
        try:
            return TypeAdapter(cls).validate_json(path.read_bytes())
        except FileNotFoundError:
            return cls(1, ())
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from None
        except ValidationError as error:
            fault = error.errors()[0]
            place = ".".join(map(str, fault["loc"])) or "its text"
            raise InputError(
                f"{path} is not a verdicts file that this release reads ({place}: {fault['msg']}); "
                "mend it, or name another with --verdicts"
            ) from None

    @property
    def accepted(self) -> list[Rule]:
        return [verdict.rule for verdict in self.verdicts if verdict.accepted]

    def ranges(
        self, source: Source, bins: int, method: Literal["width", "depth"], target: str | None
    ) -> Bins:
        """Return the ranges kept from a run with the same options, after learning any that are lacking."""
        if target:
            classes = source.column(target)
            learnt = learn_bins(source.frame.drop(columns=classes.name), bins, "supervised", classes)
        else:
            learnt = learn_bins(source.frame, bins, method)
        options = f"{bins} by {f'column {target}' if target else method}"
        self.bins[options] = {name: cut for name, cut in learnt.items() if cut} | self.bins.get(options, {})
        return self.bins[options]

    def judged(
        self,
        path: Path,
        found: Iterable[Rule],
        note: str,
        accept: Sequence[str],
        dismiss: Sequence[str],
        undo: Sequence[str],
    ) -> Self:
        """Save these verdicts, all or none, beside any that others have saved while the table was mined."""
        verdicts = {verdict.rule.id: verdict for verdict in self.open(path).verdicts}
        if unknown := [id for id in undo if id not in verdicts]:
            raise InputError(f"{path} has no verdict on a rule {unknown[0]} to undo")
        rules = _with_ids({*accept, *dismiss}, [*(verdict.rule for verdict in verdicts.values()), *found])
        verdicts = {id: verdict for id, verdict in verdicts.items() if id not in undo}
        verdicts |= {id: Verdict(rules[id], id in accept, note) for id in (*accept, *dismiss)}
        ledger = replace(self, verdicts=tuple(verdicts.values()))
        write_file(path, TypeAdapter(type(self)).dump_json(ledger, indent=1) + b"\n")
        return ledger


def _with_ids(ids: set[str], rules: Iterable[Rule]) -> dict[str, Rule]:
    found: dict[str, Rule] = {}
    for rule in rules:
        if len(found) == len(ids):
            break
        if rule.id in ids:
            found[rule.id] = rule
    if unknown := ids - found.keys():
        raise InputError(f"no rule has the id {min(unknown)}; repeat the options of the run that listed it")
    return found
