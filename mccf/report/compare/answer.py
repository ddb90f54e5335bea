"""The sections that answer a `Question`, for the tabs of the Compare page and for the HTML report.

To add one, write a function that yields its blocks, and list it in `TOPICS`. A `Slot` marks a place where the page
puts a control. The report shows the slot's default blocks, and leaves out the notices of why something is absent.
"""

import platform
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from importlib.metadata import version
from typing import NamedTuple

import pandas as pd

from mccf.data.summary import ignored_notes, reading_notes
from mccf.evaluation import slices
from mccf.evaluation.base import Metric
from mccf.evaluation.config import EvalConfig
from mccf.evaluation.variants import original
from mccf.experiments import breakdowns
from mccf.experiments.comparison import Comparison
from mccf.experiments.paired_tests import pair_tests
from mccf.experiments.scores import fit_seconds
from mccf.jobs.stamp import library_versions
from mccf.messages import Text
from mccf.report.answer import Answer, Block, Chart, Code, Heading, Section, Sentence, Slot, Table, expanded
from mccf.report.compare import captions, tables
from mccf.report.compare.criteria import CriteriaErrors
from mccf.report.compare.question import Question
from mccf.report.document import answer_html
from mccf.report.figures import results as figures
from mccf.report.study.repeat import repeat_command
from mccf.settings import format_settings


def _results(question: Question) -> Iterator[Block]:
    if question.of_lists:
        yield Sentence(captions.lists_explained(question.comparison, question.config))
    yield Slot("standings", partial(_unsorted_results, question))


def _unsorted_results(question: Question) -> Iterator[Block]:
    yield question.results_table()
    for method, reason in question.comparison.failures.items():
        yield Sentence(Text("{method}: {reason}", method=method, reason=reason))


def _list_quality(question: Question) -> Iterator[Block]:
    if question.list_metrics:
        yield Sentence(captions.lists_explained(question.comparison, question.config))
        yield tables.list_table(question.comparison, question.config, question.list_metrics)


def _rankings(question: Question) -> Iterator[Block]:
    for metric in question.charted:
        yield Chart(partial(figures.ranked_chart, question.comparison, metric, question.config), metric.name)


def _head_to_head(question: Question) -> Iterator[Block]:
    yield Slot("head to head")


def _significance(question: Question) -> Iterator[Block]:
    comparison = question.comparison
    metric = question.tested
    if not metric.testable:
        yield Sentence(f"{original(metric).label} has no significance test. Choose another metric.", "notice")
    elif not tested_methods(question):
        notice = "A test needs two methods with all their folds in, and a metric that is defined for both."
        yield Sentence(notice, "notice")
    else:
        yield Slot("differences", lambda: [differences_chart(question, tested_methods(question)[0])])
        yield Slot("every pair", lambda: [pairs_table(question)])
    if comparison.experiment.repeats > 1:
        yield tables.seed_table(comparison, question.metric, question.config, question.ranking)


def _pairs(question: Question) -> pd.DataFrame:
    return pair_tests(question.comparison, question.tested, question.config)


def tested_methods(question: Question) -> list[str]:
    """Return the methods that are in some paired test, from the best down."""
    pairs = _pairs(question)
    in_a_pair = {*pairs["a"], *pairs["b"]}
    ranking = question.comparison.ranking(question.tested, question.config)
    return [method for method in ranking if method in in_a_pair]


def differences_chart(question: Question, reference: str) -> Chart:
    """Return the chart of each other method's difference from the reference."""
    comparison = question.comparison
    key = f"The intervals show how much a difference depends on which {comparison.sampling.unit}s were drawn"
    if comparison.experiment.repeats > 1:
        key += ", and on the seed."
    else:
        key += ". For the luck of the seed, train with repeats."
    if captions.hidden_count(comparison):
        key += " Hidden methods don't count in Holm's correction."
    draw = partial(figures.differences, _pairs(question), reference, comparison.labels, question.tested.label)
    return Chart(draw, "differences", key)


def pairs_table(question: Question) -> Table:
    """Return the tests of every pair of methods."""
    return tables.significance_table(question.comparison, _pairs(question), question.tested, question.config)


def _tuning(question: Question) -> Iterator[Block]:
    comparison = question.comparison
    if not comparison.experiment.tuned:
        yield Sentence("No method is tuned. A baseline with default settings may look weaker than it is.", "notice")
        yield Slot("link to tuning")
        return
    yield tables.tuning_table(comparison, question.config, question.tuning_metrics)
    yield Heading("What was chosen")
    yield tables.chosen_table(comparison)


def _for_whom(question: Question) -> Iterator[Block]:
    yield Slot("slices", partial(_every_slicing, question))
    yield Slot("predicted against true")


def _every_slicing(question: Question) -> Iterator[Block]:
    for by in slices.SLICES:
        yield next(slice_blocks(question, by))  # the chart alone


def slice_blocks(question: Question, by: str) -> Iterator[Block]:
    """Yield the chart of the metric in each slice of the test ratings, and then its table."""
    comparison = question.comparison
    metric = question.metric
    sliced = breakdowns.by_slice(comparison, by, metric, question.config, question.ranking)
    means = sliced.iloc[:, 1:]
    if means.isna().all(axis=None):
        yield Sentence(f"{metric.label} is not defined for these methods in any of these slices.", "notice")
        return
    title = captions.slice_titles(comparison.ratings.about)[by]
    yield Chart(partial(figures.slice_curves, means, comparison.labels, title, metric.label), by.replace(" ", "-"))
    yield tables.slice_table(comparison, {metric: sliced}, question.config, digits=3)


def predicted_against_true(comparison: Comparison, method: str) -> Chart:
    """Return the heat map of one method's predicted ratings against the true ones."""
    runs = comparison.runs[method]
    truth = slices.pooled(runs, "truth")
    predicted = slices.pooled(runs, "overall")
    shares = slices.predicted_against_true(truth, predicted, comparison.ratings.scale)
    return Chart(partial(figures.truth_heat_map, shares), "predicted-against-true")


def _cost(question: Question) -> Iterator[Block]:
    comparison = question.comparison
    means = comparison.ranking(question.metric, question.config)
    if means:
        seconds = {method: fit_seconds(comparison, method) for method in means}
        yield Chart(partial(figures.against_time, means, seconds, question.metric.label, comparison.labels), "cost")


def _criteria(question: Question) -> Iterator[Block]:
    if question.comparison.methods_with("criteria"):
        yield from CriteriaErrors(question.comparison).blocks()


def _calibration(question: Question) -> Iterator[Block]:
    labels = question.comparison.labels
    threshold = question.config.threshold
    bins_by_method = breakdowns.reliabilities(question.comparison, threshold)
    if not bins_by_method:
        notice = "Only Ordinal and Hybrid state probabilities. Train and show one to see whether they hold."
        yield Sentence(notice, "notice")
        return
    for method, bins in bins_by_method.items():
        yield Sentence(
            f"{labels[method]}'s chance of a rating of at least {threshold:g} is off by "
            f"{slices.calibration_error(bins):.3f} on average (the expected calibration error, over ten bins)."
        )
    yield Chart(partial(figures.reliability_chart, bins_by_method, labels), "calibration")


def _counts(question: Question) -> Iterator[Block]:
    yield tables.counts_table(question.comparison, question.config, question.counted)


def _how_to_repeat(question: Question) -> Iterator[Block]:
    yield Slot("export", partial(_provenance, question))


def command_block(question: Question) -> Code:
    """Return the command that gives the question's table of results."""
    return Code(repeat_command(question.comparison, question.config, question.metric_names), "bash")


def _provenance(question: Question) -> Iterator[Block]:
    comparison = question.comparison
    ratings = comparison.ratings
    rows = [
        ("Data", f"{ratings.sizes}. {ratings.about.credit}"),
        ("Digest of the data", ratings.digest),
        ("Split", f"{comparison.experiment.split.kind}: {captions.setting_line(comparison)}"),
        ("Metrics", str(question.config)),
        ("Versions", ", ".join(f"{name} {number}" for name, number in versions().items())),
    ]
    rows += [_settings_row(comparison, method) for method in comparison.runs]
    yield command_block(question)
    yield Table.of(pd.DataFrame(rows, columns=["What", "Value"]))
    yield from map(Sentence, reading_notes(ratings) + ignored_notes(ratings.about))


def _settings_row(comparison: Comparison, method: str) -> tuple[str, str]:
    built_in = {spec.name: spec for spec in comparison.experiment.methods if spec.is_built_in}
    if method not in built_in:
        return method, "your own model or predictions, which mccf did not define"
    spec = built_in[method]
    settings = format_settings(spec.model.settings.in_effect())
    if spec.tuning:
        settings = f"chosen in each fold, starting from {settings}"
    return comparison.labels[method], settings or "no settings"


def versions() -> dict[str, str]:
    """Return the releases of mccf, of Python, and of the libraries that figures depend on."""
    return {
        "mccf": version("mccf"),
        "optuna": version("optuna"),
        "Python": platform.python_version(),
        **library_versions(),
    }


class Topic(NamedTuple):
    """A section of the answer, with its titles."""

    heading: str  # in the report
    tab: str  # on the Compare page. It is empty for what the pages show elsewhere
    blocks: Callable[[Question], Iterable[Block]]


TOPICS = [
    Topic("Results", "Table", _results),
    Topic("How good are the lists?", "", _list_quality),
    Topic("Rankings, with 95% intervals", "", _rankings),
    Topic("Head to head", "Head to head", _head_to_head),
    Topic("Is the difference real?", "Is it real?", _significance),
    Topic("What did tuning change?", "Tuning", _tuning),
    Topic("For whom?", "For whom?", _for_whom),
    Topic("At what cost?", "At what cost?", _cost),
    Topic("MAE on each criterion", "", _criteria),
    Topic("Do the stated chances hold?", "Calibration", _calibration),
    Topic("What each figure rests on", "Users behind it", _counts),
    Topic("How to repeat this", "Export", _how_to_repeat),
]


def tab_sections(question: Question) -> list[Section]:
    """Return the sections that are tabs of the Compare page."""
    return [Section(topic.tab, partial(topic.blocks, question)) for topic in TOPICS if topic.tab]


def report_html(question: Question) -> str:
    """Return the answer as one HTML document."""
    title = f"Recommenders compared on {question.comparison.ratings.about.title}"
    return answer_html(Answer(title, _report_sections(question)))


def report_sections(comparison: Comparison, config: EvalConfig, metrics: list[Metric] | None = None) -> list[Section]:
    """Return the sections of a comparison's report, for a study's report to include."""
    return _report_sections(Question.of(comparison, config, metrics))


def _report_sections(question: Question) -> list[Section]:
    return [Section(topic.heading, partial(_without_notices, topic, question)) for topic in TOPICS]


def _without_notices(topic: Topic, question: Question) -> Iterator[Block]:
    for block in expanded(topic.blocks(question)):
        is_notice = isinstance(block, Sentence) and block.style == "notice"
        if not is_notice:
            yield block
