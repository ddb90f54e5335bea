"""The quality of whole-catalogue lists, as a table and in words."""

from mccf.evaluation.base import Metric
from mccf.evaluation.config import EvalConfig
from mccf.evaluation.cutoffs import at_each_k
from mccf.evaluation.people import EVERYONE, GROUPS, for_people
from mccf.experiments.comparison import Comparison
from mccf.experiments.list_quality import list_metrics, people_present
from mccf.report.grid import Cell, Grid
from mccf.report.tables import caption, marks_explained, metric_cells, name_cell


def people_labels(results: Comparison) -> dict[str, str]:
    """Of those whom the folds test."""
    labels = {EVERYONE: "Everyone", "returning": f"Returning {results.ratings.about.user_noun}s"}
    return {people: labels.get(people, "Strangers") for people in people_present(results)}


def list_grid(results: Comparison, config: EvalConfig, metrics: list[Metric] | None = None) -> Grid:
    """A row a method that has lists, for each kind of people. The best is marked among each."""
    plain = metrics or list_metrics(results)
    metrics = at_each_k(plain, config)
    labels = people_labels(results)
    methods = list(results.top_n_runs)
    rows = []
    for group in labels:
        columns = [metric_cells(results, methods, for_people(metric, group), config) for metric in metrics]
        for method, *cells in zip(methods, *columns, strict=True):
            rows.append([Cell(labels[group]), name_cell(results, method, of_lists=True), *cells])
    sentences = [marks_explained(plain, results), about_people(results)]
    header = ["Lists for", "Method", *(metric.label for metric in metrics)]
    helps = {metric.label: metric.help for metric in metrics}
    return Grid(header, rows, caption(results, " ".join(sentences), config), helps, "lists")


def lists_explained(results: Comparison, config: EvalConfig) -> str:
    """What the figures mean, for someone who has not met them."""
    user = results.ratings.about.user_noun
    item = results.ratings.about.item_noun
    lengths = " or ".join(map(str, config.ks))
    return (
        f"Each {user} gets a top {lengths} of all the {item}s, made without their held-out ratings. "
        f"Catalogue recall is the share of the held-out {item}s that they liked (rated {config.threshold:g} or more) "
        "which the list finds, and hit rate is how often it finds at least one. Regret is the share that it finds of "
        "those that they disliked, and found rating is their mean rating of all that it finds. "
        f"Higher novelty means less well-known {item}s."
    )


def about_people(results: Comparison) -> str:
    user = results.ratings.about.user_noun
    groups = [people for people in people_present(results) if people in GROUPS]
    if not groups:
        return f"These runs are too old to give novelty, or to tell returning {user}s from strangers."
    if groups == ["returning"]:
        return f"There are no strangers: every tested {user} has ratings in training."
    if groups == ["strangers"]:
        return f"No tested {user} has ratings in training, so all are strangers, and share one list."
    return f"Returning {user}s have ratings in training. Strangers have none, and share one list."
