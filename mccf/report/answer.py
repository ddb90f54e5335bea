"""One description of an answer, which every interface walks.

Any text may be a `mccf.messages.Text`, whose options each interface words.

An `Answer` is a list of sections. A `Section` builds its blocks only when it is asked for them, and a `Chart` is drawn
only by an interface that shows charts. A `Table` is a frame of full numbers, with descriptions of its columns.

| Interface | Walker |
|---|---|
| Page | `mccf.dashboard.answer` |
| Terminal | `mccf.cli.answer` |
| HTML | `mccf.report.document` |
| Markdown and LaTeX | `mccf.report.markup` |
| Workbook | `mccf.report.workbook` |
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import pandas as pd

from mccf.data.columns import disambiguate_names
from mccf.report.columns import Column, Mixed
from mccf.report.grid import Cell, Grid

if TYPE_CHECKING:
    import plotly.graph_objects as go

IN_BOLD = "is in bold"
WITH_A_STAR = "has a star"


@dataclass(frozen=True)
class MarkKey:
    """A sentence of a caption that explains the mark on the best cells. Each interface says what its mark is.

    >>> MarkKey("The best", ", as far as we know.").worded(WITH_A_STAR)
    'The best has a star, as far as we know.'
    """

    subject: str
    ending: str = "."

    def worded(self, mark: str) -> str:
        """Return the sentence for an interface whose best cell `mark`, such as "is in bold"."""
        return f"{self.subject} {mark}{self.ending}"


@dataclass(frozen=True)
class SheetChart:
    """A chart that Excel draws from a table's own cells."""

    kind: Literal["bar", "stacked", "line"]
    title: str
    category: str  # a column of the frame
    values: Sequence[str]
    rows: Iterable[int] | None = None  # positions, if not all


@dataclass(frozen=True, eq=False)
class Table:
    """A frame of full numbers, and how people are to see it.

    Data files hold the whole frame, under its own column names. The screen, Markdown and LaTeX show the `columns`.
    The workbook holds the whole frame, with the headings and formats of the `columns`.
    """

    frame: pd.DataFrame  # flat: whatever names a row is a column
    columns: Sequence[Column]
    caption: str | Sequence[str | MarkKey] = ()  # its sentences, of which the empty ones are left out
    _: KW_ONLY
    name: str = ""  # in the names of files. Without one, the page offers no downloads
    title: str = ""  # of its sheet, and above it on a terminal
    latex_label: str = ""  # for \ref, after "tab:"
    rows: Sequence[Hashable] | None = None  # the index labels of the rows to show, in order, if not all
    groups: pd.Series | None = None  # each row's group, whose name stands above its rows in HTML
    hide_empty: bool = False  # whether to leave out the columns that hold nothing
    layout: "Table | None" = None  # the same numbers rearranged for people, such as a long frame pivoted
    not_in_sheet: Sequence[str] = ()  # columns of the frame that only programs need
    labels: Mapping[str, str] = field(default_factory=dict)  # what it is about, which every download repeats
    chart: SheetChart | None = None

    @classmethod
    def of(cls, frame: pd.DataFrame, caption: str | Sequence[str] = (), digits: int = 4, **more: Any) -> "Table":
        """Describe a frame whose column names are fit to be headings, formatting each value by its type."""
        columns = [Mixed(values, str(name), digits) for name, values in frame.items()]
        return cls(frame, columns, caption, **more)

    def grid(self, mark: str = IN_BOLD, word: Callable[[str], str] = str) -> Grid:
        """Return the cells that people see. `mark` and `word` put the caption in an interface's words."""
        caption = self.caption_text(mark, word)
        if self.layout is not None:
            return replace(self.layout.grid(), caption=caption, label=self.latex_label)
        frame = self.frame if self.rows is None else self.frame.loc[list(self.rows)]
        shown = [(column, column.cells(frame)) for column in self.columns if column.on_screen]
        if self.hide_empty:
            shown[1:] = [(column, cells) for column, cells in shown[1:] if _holds_something(cells)]
        header = [column.heading for column, _ in shown]
        cells_by_column = [cells for _, cells in shown]
        rows = [list(row) for row in zip(*cells_by_column, strict=True)]
        helps = {column.heading: column.help for column, _ in shown if column.help}
        return Grid(header, rows, caption, helps, self.latex_label, self._group_headings(frame))

    def caption_text(self, mark: str = IN_BOLD, word: Callable[[str], str] = str) -> str:
        """Return the caption in an interface's words."""
        texts = []
        for sentence in self._sentences:
            texts.append(sentence.worded(mark) if isinstance(sentence, MarkKey) else word(sentence))
        return " ".join(text for text in texts if text)

    @property
    def is_blank(self) -> bool:
        """Whether people would see no rows, or nothing but the column that names them."""
        if self.frame.empty:
            return True
        grid = self.grid()
        return not grid.rows or len(grid.header) < 2

    def without(self, *headings: str) -> "Table":
        """Return the table with these columns off the screen, for a narrow terminal or sheet of paper."""
        columns = []
        for column in self.columns:
            columns.append(replace(column, on_screen=False) if column.heading in headings else column)
        return replace(self, columns=columns)

    def labelled_frame(self) -> pd.DataFrame:
        """Return the frame for a download, with a last column for each of the `labels`."""
        names = [name.lower().replace(" ", "_") for name in self.labels]
        free_names = disambiguate_names(names, list(self.frame.columns), "of the study")
        return self.frame.assign(**dict(zip(free_names, self.labels.values(), strict=True)))

    def markdown(self, word: Callable[[str], str] = str) -> str:
        """Return the table as Markdown."""
        return self.with_labels_in_caption().grid(word=word).markdown()

    def latex(self, word: Callable[[str], str] = str) -> str:
        """Return the table as LaTeX."""
        return self.with_labels_in_caption().grid(word=word).latex()

    def with_labels_in_caption(self) -> "Table":
        """Return the table with its `labels` at the start of its caption, so that it can stand alone."""
        return replace(self, caption=[label_line(self.labels), *self._sentences], labels={})

    @property
    def _sentences(self) -> Sequence[str | MarkKey]:
        return [self.caption] if isinstance(self.caption, str) else self.caption

    def _group_headings(self, frame: pd.DataFrame) -> dict[int, str]:
        """Return each group's name, by the position of the row at which the group starts."""
        if self.groups is None:
            return {}
        headings = {}
        previous = None
        for position, group in enumerate(self.groups.loc[frame.index]):
            if group != previous:
                headings[position] = group
            previous = group
        return headings


def _holds_something(cells: list[Cell]) -> bool:
    return not all(cell.is_empty for cell in cells)


def label_line(labels: Mapping[str, str]) -> str:
    """Return the labels as one line of text.

    >>> label_line({"Subject": "Inn", "Period": "2020"})
    'Subject: Inn. Period: 2020.'
    """
    return " ".join(f"{name}: {text.removesuffix('.')}." for name, text in labels.items())


@dataclass(frozen=True)
class Chart:
    """A figure that is drawn only where it can be shown."""

    draw: Callable[[], "go.Figure"]
    name: str = "chart"  # in the name of its picture's file. No two on a page may share one
    caption: str = ""


@dataclass(frozen=True)
class Sentence:
    """A paragraph. A "headline" is stressed, a "caption" is small, and a "notice" says why a thing is absent."""

    text: str
    style: Literal["plain", "headline", "caption", "notice"] = "plain"
    topic: str = ""  # what stands beside it in the workbook's summary, which leaves out text that has none


@dataclass(frozen=True)
class Bullets:
    """A list of sentences."""

    texts: Sequence[str]
    topic: str = ""  # as a sentence's
    are_findings: bool = False  # which are numbered and stressed


@dataclass(frozen=True)
class Heading:
    """A heading within a section."""

    text: str


class KeyFigure(NamedTuple):
    """A figure that is already formatted, with its name and a detail such as its interval."""

    name: str
    figure: str
    detail: str = ""

    @property
    def in_full(self) -> str:
        """The figure with its detail in brackets."""
        return f"{self.figure} ({self.detail})" if self.detail else self.figure


@dataclass(frozen=True)
class KeyFigures:
    """A row of the figures that matter most."""

    figures: Sequence[KeyFigure]


@dataclass(frozen=True)
class Facts:
    """Short texts by name, such as the data set and the versions behind a result."""

    texts: Mapping[str, str]


@dataclass(frozen=True)
class Quotes:
    """People's own words, under a heading."""

    heading: str
    quotes: Sequence[str]
    detail: str = ""
    are_whole: bool = False  # whole texts keep their lines on a terminal, and get no quotation marks
    marks: Sequence[str] = ()  # parts of the quotes to stress


@dataclass(frozen=True)
class Code:
    """Text to copy exactly, such as a command."""

    text: str
    language: str | None = None


@dataclass(frozen=True)
class Slot:
    """A place that a page may fill by name, with its controls and what they choose. All others show the `default`."""

    name: str
    default: Callable[[], Iterable["Block"]] = tuple


Block = Table | Chart | Sentence | Bullets | Heading | KeyFigures | Facts | Quotes | Code | Slot


@dataclass(frozen=True)
class Section:
    """A tab of a page, or a part of a report. Nothing in it is computed until `build` is called."""

    title: str
    build: Callable[[], Iterable[Block]]


@dataclass(frozen=True)
class Answer:
    """All that there is to say on one question. `opening` builds what comes before the first section."""

    title: str
    sections: Sequence[Section]
    opening: Callable[[], Iterable[Block]] = tuple
    labels: Mapping[str, str] = field(default_factory=dict)  # what it is about, which heads every sheet of its workbook

    def blocks(self) -> Iterator[Block]:
        """Yield every block in order, building each section when its turn comes."""
        yield from expanded(self.opening())
        for section in self.sections:
            yield from expanded(section.build())

    def tables(self) -> Iterator[Table]:
        """Yield every table in order."""
        return (block for block in self.blocks() if isinstance(block, Table))


def expanded(blocks: Iterable[Block]) -> Iterator[Block]:
    """Yield the blocks, with each slot replaced by its default blocks."""
    for block in blocks:
        if isinstance(block, Slot):
            yield from expanded(block.default())
        else:
            yield block
