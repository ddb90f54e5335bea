"""The blocks that show a person's list and its trade-offs: charts, notices and tables, in order."""

from collections.abc import Iterator
from functools import partial

from mccf.data.about import criterion_label
from mccf.messages import joined
from mccf.recommend.advice import Advice
from mccf.recommend.advisor import Advisor
from mccf.report.answer import Block, Chart, Heading, Sentence, Slot
from mccf.report.lists.charts import list_chart, pareto_chart
from mccf.report.lists.tables import list_table

# A page may fill these slots: to hide the wide chart on a phone, and to show the items as cards.
WIDE_CHART = "wide chart"
ITEMS = "items"


def list_blocks(advisor: Advisor, advice: Advice, heading: str = "") -> Iterator[Block]:
    """Yield one person's list. With a heading, it is laid out to stand beside another method's list."""
    has_items = len(advice.items) > 0
    if heading:
        yield Heading(heading)
    if heading and has_items:  # before the notes, so that two lists stand level
        yield list_chart_block(advisor, advice, with_criteria=False)
    if advice.notes:
        yield Sentence(joined(advice.notes), "notice")
    if not has_items:
        return
    yield from variety_blocks(advisor, advice)
    if not heading:
        yield Slot(WIDE_CHART, lambda: [list_chart_block(advisor, advice)])
    yield Slot(ITEMS, lambda: [list_table(advisor, advice)])


def variety_blocks(advisor: Advisor, advice: Advice) -> Iterator[Sentence]:
    """Yield a sentence on how personal the method's lists are, in the order that this one has."""
    variety = advisor.variety(advice.rank_by)
    if variety:
        yield Sentence(variety.describe(advisor.ratings.about), "notice" if variety.is_hardly_personal else "caption")


def list_chart_block(advisor: Advisor, advice: Advice, with_criteria: bool = True) -> Chart:
    """Describe the chart of the head of a list."""
    return Chart(partial(list_chart, advisor, advice, with_criteria), f"list-{advisor.model}")


def trade_off_blocks(advice: Advice, x: str, y: str) -> Iterator[Block]:
    """Yield the chart of the candidates on two measures, or say why there is none."""
    points = advice.pareto(x, y)
    if points.empty:
        yield Sentence(f"Nothing that qualifies has both {criterion_label(x)} and {criterion_label(y)}.", "notice")
    else:
        yield Chart(partial(pareto_chart, points, x, y, advice.items["item"].tolist()))
