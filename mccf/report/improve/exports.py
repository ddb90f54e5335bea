"""What to improve, as an HTML report to read or print, and as a workbook."""

from pathlib import Path

from mccf.errors import MccfError
from mccf.insight.findings import Findings
from mccf.report import css
from mccf.report.document import answer_html, write_document
from mccf.report.files import named_in_folder
from mccf.report.improve.outline import improvement_answer
from mccf.report.workbook import answer_workbook
from mccf.storage.files import PathLike, replacing

_WIDEST_TABLE = 8  # columns that fit across a sheet of paper


def report_html(findings: Findings) -> str:
    """Return the report as one HTML document."""
    return answer_html(improvement_answer(findings, "paper"), css.PAPER, _WIDEST_TABLE)


def write_report(path: PathLike, findings: Findings) -> Path:
    """Write the report and return its path. In a folder, the file is named after what it is about."""
    target = named_in_folder(path, f"{findings.file_stem}.html")
    write_document(target, report_html(findings))
    return target


def workbook_bytes(findings: Findings) -> bytes:
    """Return the workbook as the content of an Excel file: a summary, and then a sheet a table."""
    return answer_workbook(improvement_answer(findings, "whole"))


def write_workbook(path: PathLike, findings: Findings) -> Path:
    """Write the workbook and return its path. In a folder, the file is named after what it is about."""
    target = named_in_folder(path, f"{findings.file_stem}.xlsx")
    if target.suffix.lower() != ".xlsx":
        raise MccfError(f"{path} must end in .xlsx, or be a folder.")
    content = workbook_bytes(findings)
    with replacing(target) as draft:
        draft.write_bytes(content)
    return target
