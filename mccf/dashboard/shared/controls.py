"""The controls that say how predictions are looked at. They live in the URL and carry over between pages."""

import streamlit as st

from mccf.dashboard.shared import widgets
from mccf.data.scale import Scale
from mccf.errors import counted
from mccf.evaluation.config import PROTOCOLS, EvalConfig
from mccf.evaluation.metrics import METRICS
from mccf.experiments.comparison import Comparison
from mccf.ranking import LIST_LENGTH

_THRESHOLD_HELP = "A rating of at least this is relevant, and a prediction of at least this counts as recommended."
_PROTOCOL_HELP = (
    "**standard** leaves out users for whom a metric says nothing. "
    "**paper** counts them as perfect, as the paper does, which flatters every method."
)


def threshold_slider(scale: Scale, about: str = _THRESHOLD_HELP) -> float:
    return widgets.slider("threshold", "Threshold", *scale, scale.default_threshold, scale.threshold_step, help=about)


def largest_k(results: Comparison) -> int:
    return LIST_LENGTH if results.top_n_runs else min(max(results.longest_list, 2), LIST_LENGTH)


def k_slider(most: int) -> int:
    about = "How many of a user's best-predicted items count as their list."
    return widgets.slider("k", "K", 1, most, min(10, most), help=about)


def config_controls(results: Comparison) -> EvalConfig:
    noun = results.ratings.about.user_noun
    longest = results.longest_list
    with st.container(border=True):
        columns = st.columns(4, gap="medium")
        with columns[0]:
            k = k_slider(largest_k(results))
        with columns[1]:
            threshold = threshold_slider(results.ratings.scale)
        with columns[2]:
            about = f"Rank only for {noun}s with at least this many test ratings in a fold."
            fewest = widgets.slider("min_items", "Fewest test items", 1, min(max(longest, 2), 20), 1, help=about)
        with columns[3]:
            protocol = widgets.segments("protocol", "Protocol", PROTOCOLS, help=_PROTOCOL_HELP)
        if longest <= LIST_LENGTH:
            reach = "so a larger K only changes the catalogue metrics" if results.top_n_runs else "so K ends there"
            st.caption(f"No {noun} has more than {counted(longest, 'test item')} in a fold, {reach}.")
    return EvalConfig(k, threshold, protocol, fewest)


def metric_choice(names: list[str]) -> str:
    name = widgets.segments("metric", "Metric", {name: METRICS[name].label for name in names})
    metric = METRICS[name]
    st.caption(f"{metric.help}. {'Lower' if metric.lower_is_better else 'Higher'} is better.")
    return name
