"""An answer's blocks as Markdown or LaTeX. Neither holds the charts."""

from collections.abc import Callable, Iterable

from mccf.report.answer import (
    Block,
    Bullets,
    Code,
    Facts,
    Heading,
    KeyFigures,
    Quotes,
    Sentence,
    Table,
    expanded,
)
from mccf.report.grid import escape_latex, escape_markdown

Wording = Callable[[str], str]  # puts a message's options into an interface's words


def blocks_markdown(blocks: Iterable[Block], word: Wording = str) -> str:
    """Return the blocks as Markdown."""
    return _joined(_markdown(block, word) for block in expanded(blocks))


def blocks_latex(blocks: Iterable[Block], word: Wording = str) -> str:
    """Return the blocks as LaTeX."""
    return _joined(_latex(block, word) for block in expanded(blocks))


def _markdown(block: Block, word: Wording) -> str:
    match block:
        case Table():
            return block.markdown(word)
        case Heading():
            return f"### {escape_markdown(block.text)}\n"
        case Sentence():
            return f"{escape_markdown(word(block.text))}\n"
        case Code():
            return "".join(f"    {line}\n" for line in block.text.splitlines())
        case Quotes():
            quotes = [f"> {escape_markdown(quote)}\n" for quote in block.quotes]
            return _joined([f"**{escape_markdown(block.heading)}**\n", *quotes])
    return "".join(f"- {escape_markdown(item)}\n" for item in _list_items(block, word))


def _latex(block: Block, word: Wording) -> str:
    match block:
        case Table():
            return block.latex(word)
        case Heading():
            return rf"\subsection*{{{escape_latex(block.text)}}}" + "\n"
        case Sentence():
            return f"{escape_latex(word(block.text))}\n"
        case Code():
            return rf"\texttt{{{escape_latex(block.text)}}}" + "\n"
        case Quotes():
            quotes = [rf"\begin{{quote}}{escape_latex(quote)}\end{{quote}}" + "\n" for quote in block.quotes]
            return _joined([rf"\textbf{{{escape_latex(block.heading)}}}" + "\n", *quotes])
    items = "".join(f"\\item {escape_latex(item)}\n" for item in _list_items(block, word))
    return f"\\begin{{itemize}}\n{items}\\end{{itemize}}\n" if items else ""


def _list_items(block: Block, word: Wording) -> list[str]:
    """Return the items of a block that is written as a list. A chart has none."""
    match block:
        case Bullets():
            return [word(text) for text in block.texts]
        case KeyFigures():
            return [f"{figure.name}: {figure.in_full}" for figure in block.figures]
        case Facts():
            return [f"{name}: {text}" for name, text in block.texts.items()]
    return []


def _joined(parts: Iterable[str]) -> str:
    return "\n".join(part for part in parts if part.strip())
