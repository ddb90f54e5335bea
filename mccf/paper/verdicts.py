"""What reproduces and what doesn't, in sentences computed from the results."""

import pandas as pd

from mccf.data.about import criterion_label
from mccf.evaluation.slices import criteria_sameness
from mccf.experiments.comparison import Comparison
from mccf.models.registry import PAPER_METHODS
from mccf.paper.tables import CLOSE, NOT_COMPARABLE, departures, is_comparable, paper_frame


def verdict(results: Comparison, table: int) -> list[str]:
    if not is_comparable(results):
        return [NOT_COMPARABLE]
    if results.missing:
        return [f"The verdict waits for {', '.join(results.labels_of(results.missing).values())}."]
    frame = paper_frame(results, table)
    frame["label"] = frame["metric"].map(criterion_label) if table == 5 else frame["method"].map(results.labels)
    errors = (frame if table == 5 else frame[frame["metric"] == "MAE"]).dropna(subset="paper")
    if errors.empty or results.experiment.refusals:
        return ["There is no verdict, since not all of the paper's methods can run here."]
    is_close = errors["difference"].abs() <= CLOSE
    close = errors[is_close]
    off = errors[~is_close]
    sentences = _caveats(results, table)
    if len(close):
        sentences.append(f"Reproduces, with MAE within {CLOSE} of the paper's: {_differences(close)}.")
    if len(off):
        sentences.append(f"Does not reproduce: {_differences(off)}.")
    if table != 5:
        ours, theirs = (errors.loc[errors[column].idxmin(), "label"] for column in ("ours", "paper"))
        sentences.append(
            f"The lowest MAE is {ours}'s, "
            + ("as in the paper." if ours == theirs else f"where the paper has {theirs}.")
        )
    if (off["paper"] > 3).any():
        sentences.append(
            "An MAE above 3 is worse than any constant answer, so those figures of the paper look like networks that "
            "never trained. We restart a network whose output is always 0, and clip predictions to the scale."
        )
    sentences += _against_yardsticks(results, frame, table)
    if table == 6:
        sentences += _ranking(results, frame)
    return sentences


def _caveats(results: Comparison, table: int) -> list[str]:
    caveats = []
    if changes := departures(results, table):
        caveats.append(changes)
    if results.earlier:
        caveats.append(f"An earlier version trained {', '.join(results.labels_of(sorted(results.earlier)).values())}.")
    return caveats


def _differences(rows: pd.DataFrame) -> str:
    return ", ".join(f"{row.label} ({row.difference:+.3f})" for row in rows.itertuples())


def _against_yardsticks(results: Comparison, frame: pd.DataFrame, table: int) -> list[str]:
    errors = frame[frame["metric"] == ("mean" if table == 5 else "MAE")].set_index("method")
    sentences = []
    if "item-median" in errors.index and errors["paper"].notna().any():
        median = errors.loc["item-median", "ours"]
        best = errors["paper"].min()
        sentences.append(
            f"Each hotel's median rating alone scores MAE {median:.4f}, "
            f"{'better' if median < best else 'no better'} than the paper's best, {best:.4f}."
        )
    if table == 5 and {"dmccf", "item-median"} <= set(errors.index):
        sentences.append(_criteria_lost(frame))
    if table == 5 and "dmccf" in results.runs and (sameness := criteria_sameness(results.runs["dmccf"])) > 0.95:
        sentences.append(f"DMCCF's predicted criteria correlate at {sameness:.3f}: they are one number in disguise.")
    return sentences


def _criteria_lost(frame: pd.DataFrame) -> str:
    errors = frame[frame["metric"] != "mean"].pivot(index="label", columns="method", values="ours")
    lost = int((errors["item-median"] < errors["dmccf"]).sum())
    return f"Each hotel's median has a lower MAE than our DMCCF on {lost} of the {len(errors)} criteria."


def _ranking(results: Comparison, frame: pd.DataFrame) -> list[str]:
    ours, theirs = (frame.pivot(index="method", columns="metric", values=column) for column in ("ours", "paper"))
    methods = ours.index.intersection(PAPER_METHODS)
    sentences = []
    gaps = (ours.loc[methods] - theirs.loc[methods]).abs().max()
    sentences.append(f"F1 differs from the paper's by up to {gaps['F1']:.3f}, and F2 by up to {gaps['F2']:.3f}.")
    if "constant" in ours.index and ours.loc["constant", "F2"] > theirs["F2"].max():
        f1, f2 = ours.loc["constant", ["F1", "F2"]]
        sentences.append(
            f"One constant answer scores F1 {f1:.3f} and F2 {f2:.3f} under this protocol, above the paper's best F2."
        )
    if gaps[["MAP", "MRR"]].max() > 0.1:
        ranked = {
            protocol: results.by_fold(methods[0], "MAP", results.config(protocol=protocol))[0].n
            for protocol in ("standard", "paper")
        }
        lowest = ours.loc[methods, ["MAP", "MRR"]].min().min()
        always_perfect = 1 - ranked["standard"] / ranked["paper"]
        sentences.append(
            f"MAP and MRR don't reproduce: ours are at least {lowest:.3f} for every method, because "
            f"{always_perfect:.1%} of the users counted have only relevant test items, so that any order is perfect. "
            "The paper's figures can't be reached from its equations."
        )
    if gaps["FCP"] > 0.05:
        sentences.append(
            f"FCP doesn't reproduce: pooled over pairs, ours reaches {ours.loc[methods, 'FCP'].max():.2f}. "
            "The paper's figures near 0.50 probably come from Surprise's way of averaging over users."
        )
    return sentences
