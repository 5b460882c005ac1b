"""A check's verdicts as JUnit XML, Markdown and a page."""

import re
from itertools import groupby
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd

from levelscope.report.folder import Report
from levelscope.runtime.wording import readable
from levelscope.workflows.checking import Checked, Verdict

_MARKS = {"passed": "✅", "failed": "❌", "error": "⚠️"}


def _printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)


def junit(result: Checked) -> bytes:
    def counts(verdicts: list[Verdict]) -> dict[str, str]:
        statuses = [verdict.status for verdict in verdicts]
        numbers = {"tests": len(statuses), "failures": statuses.count("failed"), "errors": statuses.count("error")}
        return {name: str(number) for name, number in numbers.items()}

    root = ElementTree.Element("testsuites", counts(result.verdicts), name="levelscope")
    for level, group in groupby(result.verdicts, lambda verdict: _printable(verdict.level)):
        verdicts = list(group)
        suite = ElementTree.SubElement(root, "testsuite", counts(verdicts), name=level)
        for verdict in verdicts:
            case = ElementTree.SubElement(
                suite, "testcase", classname=level, name=f"{verdict.measure}: {verdict.expected}"
            )
            if verdict.status != "passed":
                tag = "failure" if verdict.status == "failed" else "error"
                ElementTree.SubElement(case, tag, message=_printable(verdict.message))
    ElementTree.indent(root)
    content: bytes = ElementTree.tostring(root, "utf-8", xml_declaration=True)
    return content


def rows(result: Checked) -> list[tuple[str, ...]]:
    """Failures first."""
    return [
        (
            one.status,
            one.level,
            one.measure,
            one.expected,
            one.message if one.status == "error" else readable(one.value),
        )
        for one in sorted(result.verdicts, key=lambda verdict: verdict.status == "passed")
    ]


def markdown(result: Checked) -> str:
    def cell(text: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|&~@#!$])", r"\\\1", _printable(text))

    table = [f"| {_MARKS[status]} | {' | '.join(map(cell, cells))} |" for status, *cells in rows(result)]
    head = [
        f"## Levelscope: {result.summary()}",
        "",
        "| | Level | Measure | Expected | Found |",
        "|---|---|---|---|---|",
    ]
    return "\n".join([*head, *table]) + "\n"


def write_checks(folder: Path, config: Path, result: Checked) -> Path:
    report = Report(folder, [config])
    report.file("junit.xml", junit(result))
    report.file("summary.md", markdown(result))
    counts = {"Passed": "passed", "Failed": "failed", "Not measured": "error"}
    report.facts({title: result.count(status) for title, status in counts.items()})
    report.table(pd.DataFrame(rows(result), columns=["Result", "Level", "Measure", "Expected", "Found"]))
    return report.finish("check", f"The checks of {config.resolve().parent.name}", {"config": str(config)})
