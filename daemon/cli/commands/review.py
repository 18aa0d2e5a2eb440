"""`queuewatch review`: accept or dismiss findings, and the rules that fill a plan's blanks."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from daemon.cli import arguments as shared
from daemon.cli.option_groups import VerdictOptions, with_option_groups
from simulator.errors import InputError

if TYPE_CHECKING:
    from simulator.model import Model, Verdict

    Verdicts = dict[str, Verdict | None]

MOST_RULES = 20  # printed; --json has all


@with_option_groups
def review(
    model: Annotated[Path | None, Option(metavar="FILE", help="A model from `analyze --model`.")] = None,
    config: Annotated[
        Path | None, Option(metavar="FILE", help="Or the settings of a running service.")
    ] = None,
    *,
    verdict_options: VerdictOptions,
    json: shared.JsonOut = None,
) -> None:
    """List the findings and rules of a model or a service, and record verdicts on them."""
    from daemon.cli import outputs
    from daemon.documents.findings import Review, found_document, rule_document
    from simulator.model import Verdict

    outputs.check_outputs([json], [model, config])
    verdicts = {
        id: None if accepted is None else Verdict(accepted, verdict_options.note)
        for id, accepted in verdict_options.by_id().items()
    }
    if model and not config:
        learnt = _review_file(model, verdicts)
    elif config and not model:
        learnt = _review_service(config, verdicts)
    else:
        raise InputError("give either --model FILE, or --config FILE for a running service")
    rules = [rule_document(one, learnt) for one in learnt.rules_to_review]
    if outputs.write_json(json, Review.of(found_document(learnt), rules=rules)):
        _show(learnt, verdicts)


def _review_file(path: Path, verdicts: "Verdicts") -> "Model":
    from daemon.cli import inputs, outputs

    model = _judged(inputs.open_model(path), verdicts)
    if verdicts:
        outputs.write_file(path, model.to_json())
    return model


def _review_service(config: Path, verdicts: "Verdicts") -> "Model":
    from daemon.cli.client import ask
    from daemon.documents.findings import verdict_document
    from daemon.settings import load_settings
    from simulator.model import Model

    server = load_settings(config).server
    stored = Model.from_json(ask(server, "GET", "/api/v1/model"), "the service's answer")
    model = _judged(stored, verdicts)  # first, so that one wrong id leaves all as it was
    for id, verdict in verdicts.items():
        method, body = (
            ("PUT", verdict_document(id, model).model_dump(exclude={"id"})) if verdict else ("DELETE", None)
        )
        ask(server, method, f"/api/v1/verdicts/{id}", body)
    return model


def _judged(model: "Model", verdicts: "Verdicts") -> "Model":
    for id, verdict in verdicts.items():
        model = model.with_verdict(id, verdict)
    return model


def _show(model: "Model", given: "Verdicts") -> None:
    from daemon.cli import summaries, terminal
    from simulator.mining.sentences import rule_sentence
    from simulator.wording import counted

    rules = sorted(model.rules_to_review, key=lambda rule: rule.id in model.verdicts and rule.id not in given)
    terminal.say(counted(len(model.findings), "finding"), "bold")
    summaries.show_findings(model.findings, model, most=50)
    summaries.show_slowdowns(model, most=50)
    terminal.say(f"\n{counted(len(rules), 'rule')} for filling blanks", "bold")
    terminal.say_list(
        (rule.id, rule_sentence(rule) + summaries.verdict_on(rule.id, model)) for rule in rules[:MOST_RULES]
    )
    terminal.say_rest(len(rules) - MOST_RULES, "more rule")
