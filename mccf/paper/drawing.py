"""Draw the paper's two networks, coloured by the numbers of a trace.

In the figure's coordinates, x runs from 0 to 100 and y from -1 to 1.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import plotly.graph_objects as go

from mccf.data.about import criterion_label
from mccf.paper.trace import Activations, Trace
from mccf.report.figures.style import BLUE, GREY, ORANGE, escape_label, escape_labels, faint, figure, shortened

Element = dict[str, Any]  # a Plotly trace or annotation


class _Span(NamedTuple):
    """Where a network stands: the x of its input layer and of its output layer."""

    input: float
    output: float

    @property
    def middle(self) -> float:
        return (self.input + self.output) / 2


class _PlacedLayer(NamedTuple):
    """A layer's units, with their places in the figure."""

    values: np.ndarray
    x: float
    ys: np.ndarray


_CRITERIA_SPAN = _Span(9, 45)
_OVERALL_SPAN = _Span(65, 93)
_EMBEDDING_GAP = 0.1  # between the user's vector and the item's
_EMBEDDING_Y = (1 + _EMBEDDING_GAP) / 2  # the middle of the user's vector. The item's is as far below 0
_HEADING_Y = 1.2
_FOOTNOTE_Y = -1.1
_LINKS_DRAWN = 36  # between two layers
_CRITERION_PIXELS = 32  # across its circle
_OVERALL_PIXELS = 58
_HEADING_PIXELS = 120  # of the figure's height
_DARK_GREY = "#666666"


def networks_figure(trace: Trace, user: str, item: str, true_criteria: Mapping[str, float] | None = None) -> go.Figure:
    """Draw a trace. `user` and `item` are labels, and `true_criteria` has the user's ratings of the item, if any."""
    criteria_count = len(trace.criteria)
    height = max(420, _HEADING_PIXELS + (_CRITERION_PIXELS + 4) * criteria_count)
    criteria_ys = _evenly_spaced(criteria_count, min(1, criteria_count / 7))
    embedding_ys = _embedding_ys(len(trace.criteria_network.values[0]) // 2)
    criteria_layers = _place(trace.criteria_network, _CRITERIA_SPAN, embedding_ys, criteria_ys)
    overall_layers = _place(trace.overall_network, _OVERALL_SPAN, criteria_ys, np.zeros(1))

    # The embeddings and the hidden layers are bars. The criteria and the overall rating are circles.
    bar_layers = criteria_layers[:-1] + overall_layers[1:-1]
    elements = [
        *_links(trace.criteria_network, criteria_layers),
        *_links(trace.overall_network, overall_layers),
        *(_unit_bars(layer, height) for layer in bar_layers),
        *_rating_circles(trace, criteria_ys),
    ]
    annotations = [
        *_layer_widths(bar_layers),
        *_criterion_names(trace, criteria_ys, true_criteria or {}),
        *_headings(user, item),
    ]
    hidden_axis = {"visible": False, "fixedrange": True}
    return figure(
        elements,
        hidden_axis | {"range": [0, 100]},
        hidden_axis | {"range": [-1.2, 1.3]},
        height,
        annotations=annotations,
        showlegend=False,
        margin={"l": 0, "r": 0, "t": 0, "b": 0},
    )


def _evenly_spaced(count: int, top: float) -> np.ndarray:
    """Return the middles of equal slots from `top` down to `-top`."""
    middles = (2 * np.arange(count) + 1) / count
    return top * (1 - middles)


def _embedding_ys(size: int) -> np.ndarray:
    """Return the places of the user's vector, and below it the item's."""
    one_vector = _evenly_spaced(size, (1 - _EMBEDDING_GAP) / 2)
    return np.concatenate([one_vector + _EMBEDDING_Y, one_vector - _EMBEDDING_Y])


def _place(network: Activations, span: _Span, input_ys: np.ndarray, output_ys: np.ndarray) -> list[_PlacedLayer]:
    """Spread a network's layers over its span. A narrower hidden layer is drawn shorter."""
    hidden_ys = []
    for values in network.values[1:-1]:
        top = min(1, (len(values) / 128) ** 0.4)
        hidden_ys.append(_evenly_spaced(len(values), top))
    xs = np.linspace(span.input, span.output, len(network.values)).tolist()
    return list(map(_PlacedLayer, network.values, xs, [input_ys, *hidden_ys, output_ys]))


def _links(network: Activations, layers: list[_PlacedLayer]) -> list[Element]:
    """Return the lines between each layer and the next, as one element for each colour."""
    elements = []
    for step, contributions in enumerate(network.contributions):
        source = layers[step]
        target = layers[step + 1]
        for colour, links in _links_by_colour(contributions).items():
            target_units, source_units = np.unravel_index(links, contributions.shape)
            ys = []
            for start, end in zip(source.ys[source_units].tolist(), target.ys[target_units].tolist(), strict=True):
                ys += [start, end, None]
            lines = {
                "type": "scatter",
                "mode": "lines",
                "x": [source.x, target.x, None] * len(links),
                "y": ys,
                "line": {"color": faint(colour, 0.35), "width": 1},
                "hoverinfo": "skip",
            }
            elements.append(lines)
    return elements


def _links_by_colour(contributions: np.ndarray) -> dict[str, np.ndarray]:
    """Return the flat indices of the largest contributions by sign, or of an even sample if there are no numbers."""
    if np.isnan(contributions).all():
        shuffled = np.random.default_rng(0).permutation(contributions.size)
        return {GREY: shuffled[:_LINKS_DRAWN]}
    largest = np.argsort(-np.abs(contributions), axis=None)[:_LINKS_DRAWN]
    values = contributions.flat[largest]
    return {BLUE: largest[values > 0], ORANGE: largest[values < 0]}


def _unit_bars(layer: _PlacedLayer, height: int) -> Element:
    """Return a bar for each unit, as strong in colour as its value is against the layer's largest."""
    values = np.nan_to_num(layer.values)
    largest = float(np.abs(values).max()) or 1
    colours = [_unit_colour(value, largest) for value in values.tolist()]
    slot_pixels = abs(layer.ys[0] - layer.ys[1]) * height / 2.5 if len(values) > 1 else 12
    return {
        "type": "scatter",
        "mode": "markers",
        "x": [layer.x] * len(values),
        "y": layer.ys.tolist(),
        "marker": {"symbol": "line-ew", "size": 12, "line": {"color": colours, "width": 0.85 * slot_pixels}},
        "text": [f"Unit {unit}: {_formatted(value, '.3f')}" for unit, value in enumerate(layer.values, 1)],
        "hoverinfo": "text",
    }


def _unit_colour(value: float, largest: float) -> str:
    if value == 0:
        return faint(GREY, 0.3)
    opacity = round(0.25 + 0.75 * (abs(value) / largest), 2)
    return faint(BLUE if value > 0 else ORANGE, opacity)


def _rating_circles(trace: Trace, criteria_ys: np.ndarray) -> list[Element]:
    """Return the circles of the predicted criteria, of their z-scores, and of the overall rating."""
    names = [criterion_label(name) for name in trace.criteria]
    z_score_names = [f"{name}, z-score" for name in names]
    criteria = _PlacedLayer(np.array(list(trace.criteria.values())), _CRITERIA_SPAN.output, criteria_ys)
    z_scores = _PlacedLayer(trace.overall_network.values[0], _OVERALL_SPAN.input, criteria_ys)
    overall = _PlacedLayer(np.array([trace.overall]), _OVERALL_SPAN.output, np.zeros(1))
    return [
        _circles(criteria, names, _CRITERION_PIXELS, BLUE),
        _circles(z_scores, z_score_names, _CRITERION_PIXELS, _DARK_GREY, "+.1f"),
        _circles(overall, ["Overall rating"], _OVERALL_PIXELS, BLUE),
    ]


def _circles(layer: _PlacedLayer, names: list[str], size: int, colour: str, number_format: str = ".2f") -> Element:
    is_blank = np.isnan(layer.values).all()
    named_values = zip(names, layer.values, strict=True)
    return {
        "type": "scatter",
        "mode": "markers+text",
        "x": [layer.x] * len(names),
        "y": layer.ys.tolist(),
        "marker": {"size": size, "color": _DARK_GREY if is_blank else colour},
        "text": [_formatted(value, number_format) for value in layer.values],
        "textfont": {"color": "white", "size": round(0.36 * size)},
        "hovertext": [f"{escape_label(name)}: {_formatted(value, '.3f')}" for name, value in named_values],
        "hoverinfo": "text",
    }


def _formatted(value: float, number_format: str) -> str:
    return "?" if np.isnan(value) else format(value, number_format)


def _layer_widths(layers: list[_PlacedLayer]) -> list[Element]:
    """Return the number of units below each layer. The first holds the two embeddings."""
    embeddings, *hidden = layers
    annotations = [_annotation(f"2 × {len(embeddings.values) // 2}", embeddings.x, _FOOTNOTE_Y)]
    for layer in hidden:
        annotations.append(_annotation(str(len(layer.values)), layer.x, _FOOTNOTE_Y))
    return annotations


def _criterion_names(trace: Trace, ys: np.ndarray, true_criteria: Mapping[str, float]) -> list[Element]:
    """Return the criteria's names, to stand between the two networks."""
    x = (_CRITERIA_SPAN.output + _OVERALL_SPAN.input) / 2
    annotations = []
    for name, y in zip(trace.criteria, ys, strict=True):
        markup = f"<b>{escape_label(shortened(criterion_label(name), 24))}</b>"
        rating = true_criteria.get(name, np.nan)
        if not np.isnan(rating):
            markup += f"<br><i>rated {rating:g}</i>"
        annotations.append(_annotation(markup, x, y))
    return annotations


def _headings(user: str, item: str) -> list[Element]:
    user, item = escape_labels([shortened(user, 40), shortened(item, 40)], wrap=11)
    left_of_inputs = _CRITERIA_SPAN.input - 1.2
    right_aligned = {"xanchor": "right", "align": "right"}
    return [
        _annotation("<b>Criteria network</b>: from two ids to the criteria", _CRITERIA_SPAN.middle, _HEADING_Y, 14),
        _annotation("<b>Overall network</b>: from the criteria to one rating", _OVERALL_SPAN.middle, _HEADING_Y, 14),
        _annotation(user, left_of_inputs, _EMBEDDING_Y) | right_aligned,
        _annotation(item, left_of_inputs, -_EMBEDDING_Y) | right_aligned,
        _annotation("ratings", _CRITERIA_SPAN.output, _FOOTNOTE_Y),
        _annotation("z-scores", _OVERALL_SPAN.input, _FOOTNOTE_Y),
        _annotation("<b>Overall<br>rating</b>", _OVERALL_SPAN.output, -0.32, 13),
    ]


def _annotation(markup: str, x: float, y: float, size: int = 12) -> Element:
    return {"text": markup, "x": float(x), "y": float(y), "showarrow": False, "font": {"size": size}}
