"""Say which of the paper's figures reproduce and which don't, in sentences computed from the results."""

from collections.abc import Iterable, Iterator

import pandas as pd

from mccf.data.about import criterion_label
from mccf.evaluation.slices import criteria_sameness
from mccf.experiments.comparison import Comparison
from mccf.models.registry import PAPER_METHODS
from mccf.paper.tables import NOT_COMPARABLE, departures, is_comparable, paper_table

_CLOSE_MAE = 0.02  # about what another seed does to a network's five-fold MAE
_UNTRAINED_MAE = 3  # worse than any constant answer on five stars
_SAME_CRITERIA = 0.95  # a correlation
_FAR_RANKING_GAP = 0.1
_FAR_FCP_GAP = 0.05


def verdict(comparison: Comparison, number: int) -> list[str]:
    """Return the sentences of the verdict on one of the paper's tables, the most important first."""
    if not is_comparable(comparison):
        return [NOT_COMPARABLE]
    if comparison.missing:
        return [f"The verdict waits for {_labels(comparison, comparison.missing)}."]

    figures = paper_table(comparison, number).frame
    if number == 5:
        figures["label"] = figures["metric"].map(criterion_label)
        errors = figures
    else:
        figures["label"] = figures["method"].map(comparison.labels)
        errors = figures[figures["metric"] == "MAE"]
    errors = errors.dropna(subset="paper")
    if errors.empty or comparison.experiment.refusals:
        return ["There is no verdict, since not all of the paper's methods can run here."]

    sentences = [
        *_caveats(comparison, number),
        *_errors_verdict(errors, number),
        *_against_the_median(figures, number),
    ]
    if number == 5:
        sentences += _criteria_verdict(comparison, figures)
    if number == 6:
        sentences += _ranking_verdict(comparison, figures)
    return sentences


def _labels(comparison: Comparison, methods: Iterable[str]) -> str:
    return ", ".join(comparison.labels_of(methods).values())


def _caveats(comparison: Comparison, number: int) -> Iterator[str]:
    changed_settings = departures(comparison, number)
    if changed_settings:
        yield changed_settings
    if comparison.earlier:
        yield f"An earlier version trained {_labels(comparison, sorted(comparison.earlier))}."


def _errors_verdict(errors: pd.DataFrame, number: int) -> Iterator[str]:
    """Judge the MAEs for which the paper has a figure."""
    is_close = errors["difference"].abs() <= _CLOSE_MAE
    close = errors[is_close]
    far = errors[~is_close]
    if len(close):
        yield f"Reproduces, with MAE within {_CLOSE_MAE} of the paper's: {_differences(close)}."
    if len(far):
        yield f"Does not reproduce: {_differences(far)}."
    if number != 5:
        our_best = errors.loc[errors["ours"].idxmin(), "label"]
        their_best = errors.loc[errors["paper"].idxmin(), "label"]
        agreement = "as in the paper" if our_best == their_best else f"where the paper has {their_best}"
        yield f"The lowest MAE is {our_best}'s, {agreement}."
    if (far["paper"] > _UNTRAINED_MAE).any():
        yield (
            "An MAE above 3 is worse than any constant answer, so those figures of the paper look like networks that "
            "never trained. We restart a network whose output is always 0, and clip predictions to the scale."
        )


def _differences(rows: pd.DataFrame) -> str:
    return ", ".join(f"{row.label} ({row.difference:+.3f})" for row in rows.itertuples())


def _against_the_median(figures: pd.DataFrame, number: int) -> Iterator[str]:
    headline_metric = "mean" if number == 5 else "MAE"
    errors = figures[figures["metric"] == headline_metric].set_index("method")
    if "item-median" in errors.index and errors["paper"].notna().any():
        median = errors.loc["item-median", "ours"]
        their_best = errors["paper"].min()
        relation = "better" if median < their_best else "no better"
        yield (
            f"Each hotel's median rating alone scores MAE {median:.4f}, "
            f"{relation} than the paper's best, {their_best:.4f}."
        )


def _criteria_verdict(comparison: Comparison, figures: pd.DataFrame) -> Iterator[str]:
    if "dmccf" not in comparison.runs:
        return
    if "item-median" in comparison.runs:
        criteria = figures[figures["metric"] != "mean"]
        errors = criteria.pivot(index="label", columns="method", values="ours")
        lost = int((errors["item-median"] < errors["dmccf"]).sum())
        yield f"Each hotel's median has a lower MAE than our DMCCF on {lost} of the {len(errors)} criteria."
    correlation = criteria_sameness(comparison.runs["dmccf"])
    if correlation > _SAME_CRITERIA:
        yield f"DMCCF's predicted criteria correlate at {correlation:.3f}: they are one number in disguise."


def _ranking_verdict(comparison: Comparison, figures: pd.DataFrame) -> Iterator[str]:
    """Judge Table 6's metrics other than MAE."""
    ours = figures.pivot(index="method", columns="metric", values="ours")
    theirs = figures.pivot(index="method", columns="metric", values="paper")
    methods = ours.index.intersection(PAPER_METHODS)
    largest_gaps = (ours.loc[methods] - theirs.loc[methods]).abs().max()
    yield f"F1 differs from the paper's by up to {largest_gaps['F1']:.3f}, and F2 by up to {largest_gaps['F2']:.3f}."

    if "constant" in ours.index and ours.loc["constant", "F2"] > theirs["F2"].max():
        f1, f2 = ours.loc["constant", ["F1", "F2"]]
        yield f"One constant answer scores F1 {f1:.3f} and F2 {f2:.3f} under this protocol, above the paper's best F2."
    if largest_gaps[["MAP", "MRR"]].max() > _FAR_RANKING_GAP:
        lowest = ours.loc[methods, ["MAP", "MRR"]].min().min()
        always_perfect = _share_always_perfect(comparison, methods[0])
        yield (
            f"MAP and MRR don't reproduce: ours are at least {lowest:.3f} for every method, because "
            f"{always_perfect:.1%} of the users counted have only relevant test items, so that any order is perfect. "
            "The paper's figures can't be reached from its equations."
        )
    if largest_gaps["FCP"] > _FAR_FCP_GAP:
        yield (
            f"FCP doesn't reproduce: pooled over pairs, ours reaches {ours.loc[methods, 'FCP'].max():.2f}. "
            "The paper's figures near 0.50 probably come from Surprise's way of averaging over users."
        )


def _share_always_perfect(comparison: Comparison, method: str) -> float:
    """Return the share of users whom the paper's protocol counts in MAP, but the standard one leaves out."""

    def users_counted(protocol: str) -> int:
        first_fold = comparison.by_fold(method, "MAP", comparison.config(protocol=protocol))[0]
        return first_fold.n

    return 1 - users_counted("standard") / users_counted("paper")
