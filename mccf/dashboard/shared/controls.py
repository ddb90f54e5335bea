"""The controls that say how predictions are looked at. They live in the URL and carry over between pages."""

import streamlit as st

from mccf.dashboard.shared import widgets
from mccf.data.scale import Scale
from mccf.evaluation.config import PROTOCOLS
from mccf.evaluation.metrics import METRICS
from mccf.experiments.comparison import Comparison
from mccf.ranking import LIST_LENGTH

_THRESHOLD_HELP = "A rating of at least this is relevant, and a prediction of at least this counts as recommended."
_PROTOCOL_HELP = (
    "**standard** leaves out users for whom a metric says nothing. "
    "**paper** counts them as perfect, as the paper does, which flatters every method."
)


def threshold_slider(scale: Scale, about: str = _THRESHOLD_HELP) -> float:
    """Draw the slider for the least relevant rating."""
    return widgets.slider("threshold", "Threshold", *scale, scale.default_threshold, scale.threshold_step, help=about)


def largest_k(results: Comparison) -> int:
    """Return the longest list that the results can tell about."""
    return LIST_LENGTH if results.top_n_runs else min(max(results.longest_list, 2), LIST_LENGTH)


def k_slider(most: int) -> int:
    """Draw the slider for the length of a list."""
    about = "How many of a user's best-predicted items count as their list."
    return widgets.slider("k", "K", 1, most, min(10, most), help=about)


def counting_rules(results: Comparison) -> tuple[str, int]:
    """Draw the choices of which users count, for a popover. Return the protocol and the fewest test items."""
    about = f"Rank only for {results.ratings.about.user_noun}s with at least this many test ratings in a fold."
    most = min(max(results.longest_list, 2), 20)
    fewest = widgets.slider("min_items", "Fewest test items", 1, most, 1, help=about, in_popover=True)
    return widgets.segments("protocol", "Protocol", PROTOCOLS, help=_PROTOCOL_HELP, in_popover=True), fewest


def metric_choice(names: list[str]) -> str:
    """Draw a choice among these metrics, with a line on the chosen one."""
    name = widgets.segments("metric", "Metric", {name: METRICS[name].label for name in names})
    metric = METRICS[name]
    st.caption(f"{metric.help}. {'Lower' if metric.lower_is_better else 'Higher'} is better.")
    return name
