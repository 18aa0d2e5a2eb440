"""`queuewatch review`: accept or dismiss findings, and the rules that fill a plan's blanks."""

from typing import Annotated

from typer import Option

from daemon.cli import arguments as shared
from simulator.errors import InputError

Ids = list[str] | None
MOST_RULES = 20


def review(
    model: shared.ModelFile,
    accept: Annotated[Ids, Option(metavar="ID", help="It is true. An accepted rule fills blanks.")] = None,
    dismiss: Annotated[Ids, Option(metavar="ID", help="It is wrong or of no use, and flags nothing.")] = None,
    undo: Annotated[Ids, Option(metavar="ID", help="Take a verdict back.")] = None,
    note: Annotated[str, Option(metavar="TEXT", help="The reason, kept with the verdict.")] = "",
    json: shared.JsonOut = None,
) -> None:
    """List a model's findings and rules, and record verdicts on them."""
    from daemon.cli import inputs, outputs, summaries, terminal
    from daemon.documents import finding_document, rule_document
    from simulator.model import Verdict
    from simulator.wording import counted, rule_sentence

    outputs.check_outputs([json], [model])
    asked = [(accept, Verdict(True, note)), (dismiss, Verdict(False, note)), (undo, None)]
    verdicts = [(id, verdict) for ids, verdict in asked for id in ids or ()]
    if len(dict(verdicts)) < len(verdicts):
        raise InputError("an id is named twice; give each one verdict")
    if note and not (accept or dismiss):
        raise InputError("--note goes with --accept or --dismiss")
    learnt = inputs.open_model(model)
    for id, verdict in verdicts:
        learnt = learnt.with_verdict(id, verdict)
    if verdicts:
        outputs.write_file(model, learnt.to_json())
    rules = learnt.rules_to_review
    document = {
        "findings": [finding_document(finding, learnt) for finding in learnt.findings],
        "rules": [rule_document(rule, learnt) for rule in rules],
    }
    if outputs.write_json(json, document):
        terminal.say(counted(len(learnt.findings), "finding"), "bold")
        summaries.show_findings(learnt.findings, learnt, most=50)
        terminal.say(f"\n{counted(len(rules), 'rule')} for filling blanks", "bold")
        rules.sort(key=lambda rule: rule.id in learnt.verdicts and rule.id not in dict(verdicts))
        terminal.say_list(
            (rule.id, rule_sentence(rule) + summaries.verdict_on(rule.id, learnt))
            for rule in rules[:MOST_RULES]
        )
        summaries.say_rest(len(rules) - MOST_RULES, "more rule")
