"""`queuewatch flag`: which batches of a plan will jam which machine."""

from dataclasses import replace

from daemon.cli import arguments as shared
from daemon.cli.option_groups import PlanOptions, with_option_groups


@with_option_groups
def flag(
    plan: shared.PlanFile,
    model: shared.ModelFile,
    plan_options: PlanOptions,
    config: shared.Config = None,
    flag_from: shared.FlagFrom = None,
    json: shared.JsonOut = None,
) -> None:
    """Say which batches of a plan are likely to start a surge."""
    from daemon.cli import inputs, outputs, summaries
    from daemon.documents.flags import BatchList
    from simulator.flagging.flags import flag_batches

    outputs.check_outputs([json], [plan, model, config])
    learnt = inputs.open_model(model)
    mining = inputs.settings_from(config, None, mining={"flag_from": flag_from}).mining
    if "flag_from" in mining.model_fields_set:
        learnt = replace(learnt, flag_from=mining.flag_from)
    flags = flag_batches(inputs.open_plan(plan, learnt, config, plan_options).products, learnt)
    if outputs.write_json(json, BatchList.of(batches=flags)):
        summaries.show_flags(flags, learnt)
