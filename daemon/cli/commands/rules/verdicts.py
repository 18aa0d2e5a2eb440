"""The file of verdicts on a table's rules. Those on a plant are in its model, but a table has none."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, Self

from pydantic import TypeAdapter, ValidationError

from daemon.cli.commands.rules.tables import InputTable
from daemon.cli.outputs import write_file
from rulemine import Condition, Rule, Verdict, learn_bins
from rulemine.bins import Bins
from simulator.errors import InputError


@dataclass(frozen=True)
class VerdictFile:
    """The verdicts on a table's rules, and the ranges of numbers that those rules use.

    If the ranges were learnt anew, a dismissed rule would return with other edges.
    """

    format: Literal[1]
    verdicts: tuple[Verdict, ...]
    bins: dict[str, dict[str, tuple[Condition, ...]]] = field(default_factory=dict)  # by options and column

    @classmethod
    def open(cls, path: Path) -> Self:
        """Read the file. One that is not there yet has no verdicts."""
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
        """The rules that may fill blanks."""
        return [verdict.rule for verdict in self.verdicts if verdict.accepted]

    def ranges(
        self, input_table: InputTable, bins: int, method: Literal["width", "depth"], target: str | None
    ) -> Bins:
        """Return the ranges kept from a run with the same options, after learning any that are lacking."""
        if target:
            classes = input_table.column(target)
            learnt = learn_bins(input_table.frame.drop(columns=classes.name), bins, "supervised", classes)
        else:
            learnt = learn_bins(input_table.frame, bins, method)
        options = f"{bins} by {f'column {target}' if target else method}"
        self.bins[options] = {name: cut for name, cut in learnt.items() if cut} | self.bins.get(options, {})
        return self.bins[options]

    def save_verdicts(
        self, path: Path, found: Iterable[Rule], changes: Mapping[str, bool | None], note: str
    ) -> Self:
        """Save the changes, all or none, beside any that others have saved while the table was mined."""
        verdicts = {verdict.rule.id: verdict for verdict in self.open(path).verdicts}
        given = {id for id, accepted in changes.items() if accepted is not None}
        rules = _with_ids(given, [*(verdict.rule for verdict in verdicts.values()), *found])
        for id, accepted in changes.items():
            if accepted is not None:
                verdicts[id] = Verdict(rules[id], accepted, note)
            elif verdicts.pop(id, None) is None:
                raise InputError(f"{path} has no verdict on a rule {id} to undo")
        verdict_file = replace(self, verdicts=tuple(verdicts.values()))
        write_file(path, TypeAdapter(type(self)).dump_json(verdict_file, indent=1) + b"\n")
        return verdict_file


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
