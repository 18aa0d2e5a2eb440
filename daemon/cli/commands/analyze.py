"""`queuewatch analyze`: surges, their causes and findings from a log."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from daemon.cli import arguments as shared
from daemon.cli.option_groups import LogOptions, SurgeOptions, with_option_groups


@with_option_groups
def analyze(
    logs: shared.Logs,
    log_options: LogOptions,
    surge_options: SurgeOptions,
    config: shared.Config = None,
    method: Annotated[
        shared.MethodName | None, Option(help="classic is the 2015 paper's method, kept as a reference.")
    ] = None,
    flag_from: shared.FlagFrom = None,
    model: Annotated[
        Path | None,
        Option(metavar="OUT", help="Save the model. One that is there keeps its ids and verdicts."),
    ] = None,
    report: Annotated[
        Path | None, Option(metavar="OUT.html", help="Save a report: one file that can be mailed.")
    ] = None,
    export: Annotated[
        Path | None,
        Option(metavar="OUT.xlsx", help="Save machines, products, visits, surges and findings for Excel."),
    ] = None,
    contrast: Annotated[Path | None, Option(metavar="OUT.csv", help="Save the contrast dataset.")] = None,
    visits: Annotated[
        Path | None, Option(metavar="OUT.csv", help="Save the visit table, which every figure is a sum over.")
    ] = None,
    together: Annotated[bool, Option("--together", help="Also mine all machines as one.")] = False,
    json: shared.JsonOut = None,
) -> None:
    """Find where a plant's time goes, its surges, and the products that cause them."""
    from daemon.cli import inputs, outputs, summaries, terminal
    from daemon.sheets import contrast_sheet, visit_sheet
    from daemon.spreadsheet import csv_file
    from simulator import analysis
    from simulator.methods import METHODS

    outputs.check_outputs(
        [model, report, export, contrast, visits, json], [*logs, log_options.products, config]
    )
    mining = {"method": method and method.value, "flag_from": flag_from}
    settings = inputs.log_settings(config, log_options, surge_options, mining=mining)
    previous = inputs.open_model(model) if model and model.is_file() and model.stat().st_size else None
    with terminal.progress() as step:
        reading = inputs.open_log(logs, log_options.products, settings, step)
        history = inputs.work_up(reading, settings)
        reading = replace(reading, log=reading.log.without_rows())  # a seventh of a large log's memory
        result = analysis.analyze(history, settings.options(), previous, step)
        miner = METHODS[result.summary.method]
        anywhere = miner.mine_together(history, result.explanations) if together else None
        if model:
            step("Checking the plant model")
            outputs.write_file(model, replace(result.checked_model, reading=reading.options).to_json())
        if contrast:
            outputs.write_file(contrast, csv_file(contrast_sheet(result)))
        if visits:
            outputs.write_file(visits, csv_file(visit_sheet(history, result.summary.timezone)))
        notes = [*reading.notes, *result.notes]
        if report:
            from daemon.pages.report import report_file
            from daemon.service.learning.advising import usual_advice

            step("Trying remedies")
            advice = usual_advice(history, result.checked_model, settings.options())
            outputs.write_file(report, report_file(reading, result, notes, advice))
        if export:
            from daemon.export import export_file

            step("Writing the workbook")
            workbook, cut = export_file(result)
            outputs.write_file(export, workbook)
            notes += [f"{note} --visits writes every visit to a CSV file." for note in cut]
    if json:
        from daemon.documents.analysis import analysis_document

        outputs.write_json(json, analysis_document(reading, result, notes, anywhere))
    if not any(map(outputs.to_stdout, (json, model, report, export, contrast, visits))):
        summaries.show_analysis(reading, result, notes, anywhere)
