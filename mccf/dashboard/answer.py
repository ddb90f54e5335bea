"""An answer on a page. Only the open tab is computed."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial

import streamlit as st

from mccf.dashboard.shared import widgets
from mccf.dashboard.shared.text import chart, download, in_page_words, plain, tiles, with_page_labels
from mccf.report.answer import (
    Block,
    Bullets,
    Chart,
    Code,
    Facts,
    Heading,
    KeyFigures,
    Quotes,
    Section,
    Sentence,
    Slot,
    Table,
)
from mccf.report.document import quotes_html
from mccf.report.files import to_csv

Slots = Mapping[str, Callable[[], None]]  # what the page draws in each slot, by the slot's name

_LONG_TABLE = 20  # rows; a longer table scrolls


def show_tabs(choice: str, sections: Iterable[Section], file_stem: str = "", slots: Slots | None = None) -> None:
    """Draw a tab for each section. The URL keeps the open one under the name `choice`."""

    def show(section: Section) -> None:
        show_blocks(section.build(), file_stem, slots)

    widgets.tabs(choice, {section.title: partial(show, section) for section in sections})


def show_blocks(blocks: Iterable[Block], file_stem: str = "", slots: Slots | None = None) -> None:
    """Draw the blocks. The names of their downloads start with `file_stem`."""
    for block in blocks:
        match block:
            case Slot() if slots and block.name in slots:
                slots[block.name]()
            case Slot():
                show_blocks(block.default(), file_stem, slots)
            case Table():
                show_table(block, file_stem)
            case Chart():
                chart(block.draw(), _file_name(file_stem, block.name), key=f"picture {block.name}")
                if block.caption:
                    st.caption(plain(block.caption))
            case Sentence():
                _show_sentence(block)
            case Heading():
                st.subheader(plain(block.text), anchor=False)
            case Bullets():
                st.markdown("\n".join(f"- {in_page_words(text)}" for text in block.texts))
            case KeyFigures():
                tiles(block.figures)
            case Facts():
                lines = [f"- **{plain(name)}:** {plain(text)}" for name, text in block.texts.items()]
                st.markdown("\n".join(lines))
            case Quotes():
                st.html(quotes_html(block))
            case Code():
                st.code(block.text, language=block.language, wrap_lines=True)


def show_table(table: Table, file_stem: str = "", sort_orders: Mapping[int, str] | None = None) -> None:
    """Draw the table, and its downloads if it has a name. `sort_orders` is as for `Grid.html`."""
    grid = table.grid(word=with_page_labels)
    if not table.name:
        st.html(grid.html(sort_orders))
        return
    scrolls = len(grid.rows) > _LONG_TABLE and not sort_orders
    with st.container(key=f"long-table-{table.name}" if scrolls else None):  # the style of this key makes it scroll
        st.html(grid.html(sort_orders))
        table_downloads(table, file_stem)


def table_downloads(table: Table, file_stem: str = "") -> None:
    """Draw the buttons that download the table. The CSV holds the whole frame, with its full numbers."""
    name = _file_name(file_stem, table.name)
    with st.container(horizontal=True):
        download("CSV", lambda: to_csv(table.labelled_frame()), f"{name}.csv")
        download("Markdown", partial(table.markdown, with_page_labels), f"{name}.md")
        download("LaTeX", partial(table.latex, with_page_labels), f"{name}.tex")


def _show_sentence(sentence: Sentence) -> None:
    text = in_page_words(sentence.text)
    if not text:
        return
    match sentence.style:
        case "headline":
            st.markdown(f"**{text}**")
        case "caption":
            st.caption(text)
        case "notice":
            st.info(text)
        case _:
            st.markdown(text)


def _file_name(file_stem: str, name: str) -> str:
    return f"{file_stem}_{name}" if file_stem else name
