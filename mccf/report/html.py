"""Old names, until their callers have moved to `compare.answer`."""

from typing import Any

from mccf.report.compare import answer
from mccf.report.compare.answer import versions as versions
from mccf.report.document import blocks_html


def report_sections(*given: Any) -> dict[str, str]:
    return {section.title: blocks_html(section.build()) for section in answer.report_sections(*given)}
