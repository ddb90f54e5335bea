"""A question that follows the advice, and the tables, charts and sentences that answer it.

Each question has a module, whose decorated functions are its parts, in the order in which they are shown. To add a
table to the page, the command, the report and the workbook, write one function under `@QUESTION.table(...)` there.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Literal

from mccf.insight.findings import Findings
from mccf.report.answer import Block, Heading, Table
from mccf.report.improve.wording import download_labels

# Where a table goes, which decides how much of it there is room for. "whole" is for --show and the workbook.
Medium = Literal["page", "paper", "terminal", "whole"]
TableBuilder = Callable[[Findings, Medium], Table]
BlockBuilder = Callable[[Findings], Iterable[Block]]


def always(findings: Findings) -> bool:
    """Say yes for any findings, as the `usual` of a table that the command always prints."""
    return True


@dataclass(frozen=True)
class TablePart:
    """One of Improve's tables, which is computed only when `table` is called."""

    name: str  # for --show, and in the names of files
    title: str  # of its sheet, and above it on a terminal
    needs: str  # what the data lacks when the table is empty
    build: TableBuilder
    heading: str = ""  # above it on the page and in the report
    usual: Callable[[Findings], bool] | None = None  # whether the command prints it unasked
    on_screen: bool = True  # if not, the page and the report show its content as quotes or a chart

    def table(self, findings: Findings, medium: Medium = "whole") -> Table:
        """Return the table, labelled with what it is about. A column that the data can't fill is left out."""
        table = self.build(findings, medium)
        return replace(table, name=self.name, title=self.title, labels=download_labels(findings), hide_empty=True)

    def blocks(self, findings: Findings, medium: Medium) -> Iterator[Block]:
        """Yield the table under its heading, unless this medium doesn't show it or it holds nothing."""
        if medium == "whole":
            yield self.table(findings)
        elif self.on_screen:
            table = self.table(findings, medium)
            if table.is_blank:
                return
            if self.heading:
                yield Heading(self.heading)
            yield table


@dataclass(frozen=True, eq=False)
class Question:
    """A tab of the Improve page, and a section of its report."""

    title: str
    report_title: Callable[[Findings], str] | None = None  # where it may differ from the tab's
    parts: list[TablePart | BlockBuilder] = field(default_factory=list)

    def table(
        self,
        name: str,
        title: str,
        needs: str,
        *,
        heading: str = "",
        usual: Callable[[Findings], bool] | None = None,
        on_screen: bool = True,
    ) -> Callable[[TableBuilder], TablePart]:
        """Return a decorator that adds a table to the question. The arguments are those of `TablePart`."""

        def add(build: TableBuilder) -> TablePart:
            part = TablePart(name, title, needs, build, heading, usual, on_screen)
            self.parts.append(part)
            return part

        return add

    def part(self, build: BlockBuilder) -> BlockBuilder:
        """Add a function that yields sentences, charts or quotes to the question."""
        self.parts.append(build)
        return build

    @property
    def tables(self) -> list[TablePart]:
        """The parts that are tables."""
        return [part for part in self.parts if isinstance(part, TablePart)]

    def blocks(self, findings: Findings, medium: Medium) -> Iterator[Block]:
        """Yield all that answers the question, in order."""
        for part in self.parts:
            if isinstance(part, TablePart):
                yield from part.blocks(findings, medium)
            else:
                yield from part(findings)
