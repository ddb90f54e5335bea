"""The Compare page's detail. Only the open tab is computed."""

import pandas as pd
import streamlit as st

from mccf.dashboard.compare.export import export
from mccf.dashboard.compare.head_to_head import head_to_head
from mccf.dashboard.compare.standings import standings
from mccf.dashboard.compare.view import View
from mccf.dashboard.shared import widgets
from mccf.dashboard.shared.navigation import link
from mccf.dashboard.shared.text import chart, frame_table, plain, table
from mccf.evaluation import slices
from mccf.evaluation.people import for_people
from mccf.experiments.breakdowns import sliced
from mccf.experiments.tuning import against_defaults
from mccf.report import tables
from mccf.report.duel_words import slice_titles
from mccf.report.figures import results as figures
from mccf.report.tuning_tables import chosen_frame, chosen_grid, tuned_metrics, tuning_grid


def is_it_real(view: View) -> None:
    results = view.results
    metric = view.metric
    if not metric.testable:
        st.info(f"{view.chosen.label} has no significance test. Choose another metric.")
        return
    pairs = pd.DataFrame(results.pairs(metric, view.config))
    pairs = pairs[pairs["a"].isin(view.methods) & pairs["b"].isin(view.methods)]
    if pairs.empty:
        st.info("A test needs two methods with all their folds in, and a metric that is defined for both.")
        return
    tested = [method for method in view.ranking if method in {*pairs["a"], *pairs["b"]}]
    reference = widgets.select("against", "Against", results.labels_of(tested), width=300)
    chart(figures.differences(pairs, reference, results.labels, metric.label))
    seeds = ", and on the seed" if results.experiment.repeats > 1 else ". For the luck of the seed, train with repeats"
    st.caption(
        f"The intervals show how much a difference depends on which {results.sampling.unit}s were drawn{seeds}. "
        "Hidden methods still count in Holm's correction."
    )
    with st.expander("Every pair"):
        grid = tables.significance_grid(results, pairs, metric, view.config)
        table(grid, "significance", lambda: results.with_settings(pairs))
    if results.experiment.repeats > 1:
        by_seed = tables.seed_means(results, metric, view.config, view.ranking)
        frame_table(by_seed, "seeds", tables.caption(results, f"{metric.label} by seed."))


def for_whom(view: View) -> None:
    results = view.results
    metric = view.metric
    by = widgets.segments("slice", "Slice by", {name: name.capitalize() for name in slices.SLICES})
    found = sliced(results, by, metric, view.config, view.ranking)
    if found.iloc[:, 1:].isna().all(axis=None):
        st.info(f"{metric.label} is not defined for these methods in any of these slices.")
    else:
        title = slice_titles(results.ratings.about)[by]
        chart(figures.slice_curves(found.iloc[:, 1:], results.labels, title, metric.label))
        caption = tables.caption(results, f"{metric.label} over all folds.", view.config if metric.depends_on else None)
        frame_table(tables.slice_table(results, found), "slices", caption, digits=3)
    methods = results.ranking("MAE", view.config, view.methods)
    if methods and not view.of_lists:
        method = widgets.select("of", "Predicted against true, for", results.labels_of(methods), width=300)
        truth, predicted = (slices.pooled(results.runs[method], name) for name in ("truth", "overall"))
        chart(figures.truth_heat_map(slices.predicted_against_true(truth, predicted, results.ratings.scale)))


def at_what_cost(view: View) -> None:
    records = pd.DataFrame(view.results.records(view.config, [view.metric])).set_index("method")
    chart(figures.against_time(records.loc[view.ranking], view.metric.name, view.metric.label, view.results.labels))


def calibration(view: View) -> None:
    results = view.results
    threshold = view.config.threshold
    bins = {method: own for method, own in results.reliabilities(threshold).items() if method in view.methods}
    if not bins:
        st.info("Only Ordinal and Hybrid state probabilities. Train and show one to see whether they hold.")
        return
    for method, own in bins.items():
        st.markdown(
            f"{plain(results.labels[method])}'s chance of a rating of at least {threshold:g} is off by "
            f"**{slices.calibration_error(own):.3f}** on average (the expected calibration error, over ten bins)."
        )
    chart(figures.reliability_chart(bins, results.labels))


def tuning(view: View) -> None:
    results = view.results
    config = view.config
    if not results.experiment.tuned:
        st.info("No method is tuned. A baseline with default settings may look weaker than it is.")
        link("train", "Give the methods some tuning trials")
        return
    metrics = list(dict.fromkeys([*tuned_metrics(results), view.metric]))
    table(tuning_grid(results, config, metrics), "tuning", lambda: against_defaults(results, metrics, config))
    st.markdown("**What was chosen**")
    with st.container(key="long-table-chosen"):
        table(chosen_grid(results), "chosen", lambda: chosen_frame(results))


def what_it_rests_on(view: View) -> None:
    results = view.results
    metrics = [for_people(metric, view.people) for metric in view.metrics if metric.shows_count]

    def counts() -> pd.DataFrame:
        records = pd.DataFrame(results.records(view.config, metrics)).filter(regex="^method$|_n$|^settings$")
        return records[records["method"].isin(view.methods)]

    table(tables.support_grid(results, view.config, metrics, view.methods), "counts", counts)


TABS = {
    "Table": standings,
    "Head to head": head_to_head,
    "Is it real?": is_it_real,
    "Tuning": tuning,
    "For whom?": for_whom,
    "At what cost?": at_what_cost,
    "Calibration": calibration,
    "Users behind it": what_it_rests_on,
    "Export": export,
}
