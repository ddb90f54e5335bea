"""The words around a comparison's tables: the names of rows, the captions, and the claim about the best method."""

from collections.abc import Iterable

from mccf.data.about import About
from mccf.errors import counted
from mccf.evaluation.base import Metric
from mccf.evaluation.config import EvalConfig
from mccf.evaluation.variants import EVERYONE, GROUPS
from mccf.experiments.comparison import Comparison
from mccf.experiments.methods import Tuning
from mccf.experiments.paired_tests import tied_with
from mccf.experiments.scores import people_tested
from mccf.report.answer import MarkKey
from mccf.report.grid import TIE_MARK
from mccf.settings import format_settings

FIT_EXPLAINED = "Fit is the mean time to fit one fold on one thread, without any search for settings."
DEFAULTS_EXPLAINED = "Default settings beside tuned ones, as means over the same test folds."
CHOSEN_EXPLAINED = "The settings that each fold chose, with the validation figures from inside its training rows."
GROUP_LABELS = {
    "paper": "The paper's",
    "ours": "Ours",
    "rival": "Rivals",
    "yardstick": "Yardsticks",
    "own": "Your own",
    "outside": "From outside",
}

Caption = list[str | MarkKey]  # its sentences, of which a table leaves out the empty ones


def row_name(comparison: Comparison, method: str, of_lists: bool = False) -> str:
    """Return a method's label, followed by any reason to read its figures with care."""
    label = comparison.labels[method]
    note = comparison.status(method, of_lists).note
    return f"{label} ({note})" if note else label


def people_labels(comparison: Comparison) -> dict[str, str]:
    """Return a label for each group of people that the lists were tested on."""
    labels = {
        EVERYONE: "Everyone",
        "returning": f"Returning {comparison.ratings.about.user_noun}s",
        "strangers": "Strangers",
    }
    return {people: labels[people] for people in people_tested(comparison)}


def slice_titles(about: About) -> dict[str, str]:
    """Return the axis title for each way to slice the test ratings."""
    return {
        "user history": f"The {about.user_noun}'s ratings in training",
        "item popularity": f"The {about.item_noun}'s ratings in training",
        "true rating": "The true rating",
    }


def caption(comparison: Comparison, contents: str | Caption, config: EvalConfig | None = None) -> Caption:
    """Return a caption that says what a table holds, and all that its figures depend on."""
    setting = setting_line(comparison)
    if config:
        setting += f"; {config}"
    if isinstance(contents, str):
        contents = [contents]
    return [f"{setting}.", *contents, *method_notes(comparison), so_far(comparison)]


def setting_line(comparison: Comparison) -> str:
    """Name the data, the split and the seeds."""
    experiment = comparison.experiment
    about = comparison.ratings.about
    data = about.title
    if about.min_ratings > 1:
        data += f" ({about.user_noun}s and {about.item_noun}s with at least {about.min_ratings} ratings)"
    seeds = f"seed {experiment.split.seed}"
    if experiment.repeats > 1:
        seeds = f"seeds {experiment.split.seed} to {experiment.splits[-1].seed}"
    return f"{data}, {experiment.split.description}, {seeds}"


def method_notes(comparison: Comparison) -> list[str]:
    """Say what the rows' names don't: the method behind an alias, the budget of tuning, and withheld attributes."""
    specs = comparison.experiment.methods
    notes = []
    for spec in specs:
        if spec.has_alias and spec.name in comparison.runs:
            changes = f" with {format_settings(spec.changes)}" if spec.changes else ""
            notes.append(f"{spec.name} is {spec.method_label}{changes}.")

    tunings = [spec.tuning for spec in specs if spec.tuning]
    if tunings:
        objectives = _either(_objective_in_words(tuning, comparison) for tuning in tunings)
        place = "on the validation file" if tunings[0].validation else "inside each fold's training rows"
        budget = counted(tunings[0].trials, "trial")
        notes.append(f"Tuned methods had {budget} for {objectives}, {place}.")

    if comparison.withheld:
        attributes = ", ".join(map(str, comparison.withheld))
        notes.append(f"Kept from the models, as made from ratings: {attributes}.")
    return notes


def echo_notes(comparison: Comparison) -> list[str]:
    """Say which methods only repeat another's predicted ratings."""
    labels = comparison.labels
    return [
        f"{labels[method]} predicts {labels[source]}'s ratings: only its lists differ."
        for method, source in comparison.same_ratings_as.items()
    ]


def so_far(comparison: Comparison) -> str:
    """Return a warning to go with any claim about the best method, or nothing once all the folds are in."""
    if not comparison.missing:
        return ""
    planned = len(comparison.experiment.jobs)
    finished = planned - len(comparison.missing)
    return f"Only {finished} of {planned} methods have all their folds in."


def marks_explained(metrics: list[Metric], *comparisons: Comparison) -> Caption:
    """Explain the deviations and the marks in a table of these metrics."""
    sentences: Caption = []
    if any(comparison.planned_folds > 1 for comparison in comparisons):
        sentences.append("Mean ± deviation over folds.")
    test = f"paired {_clustered_by(comparisons)}, Holm, 5%"
    sentences.append(MarkKey("The best", f", and {TIE_MARK} marks those that can't be told from it ({test})."))
    sentences += dict.fromkeys(metric.note for metric in metrics)
    return sentences


def tests_explained(*comparisons: Comparison) -> str:
    """Return the end of a caption for a table of paired tests."""
    return f"with its 95% interval. Paired and clustered {_clustered_by(comparisons)}; p is after Holm's correction."


def _clustered_by(comparisons: Iterable[Comparison]) -> str:
    """Name the kinds of luck that the tests count, such as "by item and seed"."""
    phrases = []
    for comparison in comparisons:
        phrase = f"by {comparison.sampling.unit}"
        if comparison.experiment.repeats > 1:
            phrase += " and seed"
        phrases.append(phrase)
    return _either(phrases)


def _either(phrases: Iterable[str]) -> str:
    return " or ".join(dict.fromkeys(phrases))


def lists_explained(comparison: Comparison, config: EvalConfig) -> str:
    """Explain the metrics of whole-catalogue lists to someone who has not met them."""
    user = comparison.ratings.about.user_noun
    item = comparison.ratings.about.item_noun
    lengths = " or ".join(map(str, config.ks))
    return (
        f"Each {user} gets a top {lengths} of all the {item}s, made without their held-out ratings. "
        f"Catalogue recall is the share of the held-out {item}s that they liked (rated {config.threshold:g} or more) "
        "which the list finds, and hit rate is how often it finds at least one. Regret is the share that it finds of "
        "those that they disliked, and found rating is their mean rating of all that it finds. "
        f"Higher novelty means less well-known {item}s, and personalisation is 0 if everyone gets the same ones."
    )


def people_explained(comparison: Comparison) -> str:
    """Say who the returning people and the strangers are, or why one of the groups is absent."""
    user = comparison.ratings.about.user_noun
    groups = [people for people in people_tested(comparison) if people in GROUPS]
    if not groups:
        return f"These runs are too old to give novelty, or to tell returning {user}s from strangers."
    if groups == ["returning"]:
        return f"There are no strangers: every tested {user} has ratings in training."
    if groups == ["strangers"]:
        return f"No tested {user} has ratings in training, so all are strangers, and share one list."
    return f"Returning {user}s have ratings in training. Strangers have none, and share one list."


def claim(comparison: Comparison, metric: Metric, config: EvalConfig) -> str:
    """Say which method is best, on how many users that rests, and whether it is clear. Empty if none has a score."""
    winners = comparison.best(metric, config)
    if not winners:
        return ""
    best = winners[0]

    summary = comparison.summary(best, metric, config)
    if metric.headline:
        praise = metric.headline
        score = f"{metric.label} {summary.mean:.4f}"
    else:
        extreme = "lowest" if metric.lower_is_better else "highest"
        praise = f"has the {extreme} {metric.label}"
        score = f"{summary.mean:.4f}"
    if metric.counted == "users":
        score += f" over {_users_behind(comparison, best, metric, config)}"

    tied = tied_with(comparison, best, metric, config)
    if not metric.needs_catalogue:
        tied = {method for method in tied if comparison.same_ratings_as.get(method) != best}
    doubt = f", though {counted(len(tied), 'other')} can't be told from it" if tied else ""

    name = row_name(comparison, best, metric.needs_catalogue)
    return f"{name} {praise}{_among_whom(comparison, metric)} ({score}){doubt}."


def _users_behind(comparison: Comparison, method: str, metric: Metric, config: EvalConfig) -> str:
    """Say how many users a figure rests on: in a fold, or in all of them if some fold has none."""
    noun = comparison.ratings.about.user_noun
    counts = [fold.n for fold in comparison.by_fold(method, metric, config)]
    if all(counts):
        return f"{counted(comparison.summary(method, metric, config).n, noun)} a fold"
    return f"only {counted(sum(counts), noun)} in all the folds"


def _among_whom(comparison: Comparison, metric: Metric) -> str:
    """Qualify a claim that is not about all the methods."""
    if hidden_count(comparison):
        return " of those shown"
    if not metric.needs_catalogue:
        return ""
    if comparison.missing_lists:
        return " so far"
    if len(comparison.top_n_runs) < len(comparison.runs):
        return f" of the {len(comparison.top_n_runs)} evaluated"
    return ""


def hidden_count(comparison: Comparison) -> int:
    """Return how many methods with results `Comparison.without` has left out."""
    unfiltered = comparison.unfiltered or comparison
    return len(unfiltered.runs) - len(comparison.runs)


def _objective_in_words(tuning: Tuning, comparison: Comparison) -> str:
    scoring = tuning.scoring(comparison.ratings)
    label = tuning.objective.label + (f"@{scoring['k']}" if "k" in scoring else "")
    return f"{label} at threshold {scoring['threshold']:g}" if "threshold" in scoring else label
