"""A check's verdicts as CI systems take them: as JUnit, as Markdown, and as GitHub's annotations."""

import os
import re
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import quote
from xml.etree import ElementTree

from levelscope.runtime.notes import as_flags, worded
from levelscope.runtime.wording import one_line, readable

_MARKS = {"passed": "✅", "failed": "❌", "error": "⚠️"}


class Verdict(NamedTuple):
    """One measure of one level against its rule. `places` says what and where the faults are, for a failed count."""

    level: str
    measure: str
    expected: str
    value: float | None
    status: Literal["passed", "failed", "error"]
    message: str
    places: Sequence[str] = ()


def annotation(verdict: Verdict, path: Path) -> str:
    """The line with which GitHub Actions marks a failure on its file."""
    file = os.path.relpath(path, os.environ.get("GITHUB_WORKSPACE"))
    file, title = (
        re.sub("[%:,]", lambda mark: quote(mark[0]), _printable(text))
        for text in (Path(file).as_posix(), verdict.level)
    )
    return f"::error file={file},title={title}::{_printable(verdict.message).replace('%', '%25')}"


def _printable(text: str) -> str:
    return one_line(worded(text, as_flags))


def junit(all_verdicts: list[Verdict]) -> bytes:
    def counts(verdicts: list[Verdict]) -> dict[str, str]:
        statuses = [verdict.status for verdict in verdicts]
        numbers = {"tests": len(statuses), "failures": statuses.count("failed"), "errors": statuses.count("error")}
        return {name: str(number) for name, number in numbers.items()}

    root = ElementTree.Element("testsuites", counts(all_verdicts), name="levelscope")
    for level, group in groupby(all_verdicts, lambda verdict: _printable(verdict.level)):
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


def rows_of(verdicts: list[Verdict]) -> list[tuple[str, ...]]:
    """Failures first."""
    return [
        (
            one.status,
            one.level,
            one.measure,
            one.expected,
            one.message if one.value is None or one.places else readable(one.value),
        )
        for one in sorted(verdicts, key=lambda verdict: verdict.status == "passed")
    ]


def markdown(verdicts: list[Verdict], summary: str, notes: list[str]) -> str:
    def cell(text: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|&~@#!$])", r"\\\1", _printable(text))

    table = [f"| {_MARKS[status]} | {' | '.join(map(cell, cells))} |" for status, *cells in rows_of(verdicts)]
    head = [
        f"## Levelscope: {summary}",
        "",
        "| | Level | Measure | Expected | Found |",
        "|---|---|---|---|---|",
    ]
    bullets = ["", *(f"- {cell(note)}" for note in notes)] if notes else []
    return "\n".join([*head, *table, *bullets]) + "\n"
