import json
import re
from collections import Counter
from dataclasses import replace
from html import unescape
from itertools import combinations
from math import dist

import pytest

from daemon.documents.evidence import evidence_documents
from daemon.pages.answer import three_sentences
from daemon.pages.findings import finding_views
from simulator.model import Verdict
from simulator.surges.detector import Surge


def test_three_sentences_say_how_often_why_and_where_to_begin(doors_analysis):
    model, surges = doors_analysis.model, doors_analysis.surges
    what, why, begin = three_sentences(model, surges)
    assert f"grew suddenly {len(surges)} times" in what
    assert why.startswith(f"Slow products caused {Counter(one.cause for one in surges)['products']} of")
    assert begin.startswith(f"The first thing to mend: at {model.findings[0].machine}, batches where")
    dismissed = model.with_verdict(model.findings[0].id, Verdict(False))
    assert f"at {model.findings[1].machine}, " in three_sentences(dismissed, surges)[2]


def test_without_a_finding_no_product_is_blamed(doors_analysis):
    model = replace(doors_analysis.model, findings=(), last=doors_analysis.model.first + 25 * 86400)
    assert three_sentences(model, [Surge("saw", 0, 60, 30, 0, "stoppage")]) == (
        "From 2 Mar 2026 to 27 Mar 2026, the queue at saw grew suddenly once.",
        "Stoppages caused that surge.",
        "No kind of product is shown to be to blame.",
    )
    assert three_sentences(model, [])[0].endswith("no queue grew suddenly.")


def test_evidence_shows_the_slowdown_that_a_finding_states(doors_analysis):
    evidence = evidence_documents(doors_analysis)
    for finding in doors_analysis.model.findings:
        own = evidence[finding.id]
        matching_s, others_s = own.matching.median_s, own.others.median_s
        if finding.loses == "work":
            assert matching_s / others_s == pytest.approx(finding.slowdown, rel=0.1)
        else:
            assert matching_s - others_s == pytest.approx(finding.extra_setup_s, rel=0.1)
        assert own.both + own.match_only == finding.batches
        assert len(own.others.starts) <= 500 < own.others.batches


def test_findings_on_one_spot_of_the_simplex_keep_their_numbers_apart(doors_analysis):
    (one, *_) = evidence_documents(doors_analysis).values()
    findings = tuple(replace(doors_analysis.model.findings[0], id=str(number)) for number in range(30))
    views = finding_views(
        replace(doors_analysis.model, findings=findings), {each.id: one for each in findings}
    )
    assert min(dist(a.label, b.label) for a, b in combinations(views, 2)) > 0.08


def report_of(queuewatch, log, tmp_path, *options):
    result = queuewatch("analyze", log, "--report", tmp_path / "report.html", "--json", "-", *options)
    page = (tmp_path / "report.html").read_text("utf-8")
    return json.loads(result.out), page[: page.index("<script>")]


@pytest.mark.parametrize("method", ["default", "classic"])
def test_the_report_of_a_real_shop_has_every_machine_and_its_peak(queuewatch, public_data, tmp_path, method):
    document, page = report_of(queuewatch, public_data / "Production_Data.csv", tmp_path, "--method", method)
    charts = re.findall(r"aria-label=\"The queue at (.*?) over time.*?data-chart='(.*?)'", page)
    assert {unescape(name): max(json.loads(chart)["peaks"]) for name, chart in charts} == {
        one["machine"]: one["peak_queue"] for one in document["machines"] if one["peak_queue"]
    }
    assert (tmp_path / "report.html").stat().st_size < 8e6


def test_a_log_of_one_row_still_gives_a_report(queuewatch, tmp_path):
    (tmp_path / "log.csv").write_text("product,machine,start,end\nD1,saw,2025-05-05 08:00,2025-05-05 08:00\n")
    assert "No product is seen to wait" in report_of(queuewatch, tmp_path / "log.csv", tmp_path)[1]
