"""The whole answer in order: the opening, each question, and the appendix."""

from functools import partial

from mccf.insight.findings import Findings
from mccf.report.answer import Answer, Block, Section, Sentence, expanded
from mccf.report.improve import gains, ranking, segments, summary, themes, trends
from mccf.report.improve.question import Medium, Question, TablePart
from mccf.report.improve.wording import download_labels

QUESTIONS = [gains.QUESTION, themes.QUESTION, segments.QUESTION, trends.QUESTION, ranking.QUESTION]


def questions_for(findings: Findings) -> list[Question]:
    """Return the questions in the order to show them. Where the themes are the advice, theirs is first."""
    if not findings.needs_text:
        return QUESTIONS
    others = [question for question in QUESTIONS if question is not themes.QUESTION]
    return [themes.QUESTION, *others]


def table_parts(findings: Findings | None = None) -> dict[str, TablePart]:
    """Return every table by its name, in the order in which these findings show them."""
    questions = QUESTIONS if findings is None else questions_for(findings)
    parts: list[TablePart] = []
    for question in questions:
        parts += question.tables
    return {part.name: part for part in parts}


def improvement_answer(findings: Findings, medium: Medium) -> Answer:
    """Return the answer for a file, which leaves out the questions that the data can't answer."""
    sections = []
    for question in questions_for(findings):
        title = question.report_title(findings) if question.report_title else question.title
        sections.append(Section(title, partial(_blocks_if_answered, question, findings, medium)))
    return Answer(
        findings.title,
        [*sections, *summary.appendix(findings)],
        partial(summary.opening, findings),
        download_labels(findings),
    )


def _blocks_if_answered(question: Question, findings: Findings, medium: Medium) -> list[Block]:
    blocks = list(expanded(question.blocks(findings, medium)))
    return [] if all(map(_is_notice, blocks)) else blocks


def _is_notice(block: Block) -> bool:
    return isinstance(block, Sentence) and block.style == "notice"
