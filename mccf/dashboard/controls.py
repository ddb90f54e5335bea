"""The controls that say how predictions are looked at. They live in the URL and carry over between pages."""

import streamlit as st

from mccf.dashboard.workspace import IN_URL, kept
from mccf.data.scale import Scale
from mccf.evaluation.catalogue import LIST_LENGTH
from mccf.evaluation.view import ALL_METRICS, PROTOCOLS, View
from mccf.report.results import Results

_PROTOCOL_HELP = (
    "**standard** leaves out users for whom a metric says nothing. "
    "**paper** counts them as perfect, as the paper does, which flatters every method."
)


def threshold_slider(scale: Scale) -> float:
    default = scale.default_threshold
    return st.slider(
        "Threshold",
        *scale,
        default,
        scale.threshold_step,
        "%g",
        help="A rating of at least this is relevant, and a prediction of at least this is recommended.",
        **kept("threshold", default, scale),
    )


def largest_k(results: Results) -> int:
    return LIST_LENGTH if results.top_n_runs else min(max(results.longest_list, 2), LIST_LENGTH)


def k_slider(most: int) -> int:
    return st.slider(
        "K",
        1,
        most,
        min(10, most),
        help="How many of a user's best-predicted items count as their list.",
        **kept("k", min(10, most), (1, most)),
    )


def view_controls(results: Results) -> View:
    noun, longest = results.ratings.about.user_noun, results.longest_list
    with st.container(border=True):
        columns = st.columns(4, gap="medium")
        with columns[0]:
            k = k_slider(largest_k(results))
        with columns[1]:
            threshold = threshold_slider(results.ratings.scale)
        most = min(max(longest, 2), 20)
        fewest = columns[2].slider(
            "Fewest test items",
            1,
            most,
            1,
            help=f"Rank only for {noun}s with at least this many test ratings in a fold.",
            **kept("min_items", 1, (1, most)),
        )
        protocol = columns[3].radio(
            "Protocol", PROTOCOLS, horizontal=True, help=_PROTOCOL_HELP, key="protocol", **IN_URL
        )
        if longest <= LIST_LENGTH:
            reach = "so a larger K only changes the catalogue metrics" if results.top_n_runs else "so K ends there"
            st.caption(f"No {noun} has more than {longest} test item{'s' * (longest > 1)} in a fold, {reach}.")
    return View(k, threshold, protocol, fewest)


def metric_choice(names: list[str], key: str = "metric", default: str = "MAE") -> str:
    chosen = st.segmented_control(
        "Metric",
        names,
        default=default,
        required=True,
        format_func=lambda name: ALL_METRICS[name].label,
        key=key,
        **IN_URL,
    )
    st.caption(f"{ALL_METRICS[chosen].help}. {'Lower' if ALL_METRICS[chosen].lower_is_better else 'Higher'} is better.")
    return chosen
