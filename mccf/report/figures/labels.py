"""Labels beside a chart's points, placed so that they cover neither each other nor a point."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

from mccf.report.figures.style import GREY

# The browser decides a chart's width, so a place must be free on a phone, in a column and across a page.
_WIDTHS = (270, 400, 560, 900)
_LETTER_WIDTH = 6.6
_LINE_HEIGHT = 15
_POINT_RADIUS = 6
_INDENT = 7
_NEAREST_RISE = 10
_RISE_STEP = 8
_RISE_STEPS = 20


class Box(NamedTuple):
    """A rectangle, in pixels from the plot's lower left corner."""

    left: float
    right: float
    bottom: float
    top: float

    def overlaps(self, other: "Box") -> bool:
        """Say whether the two share any area."""
        overlaps_across = self.left < other.right and other.left < self.right
        return overlaps_across and self.bottom < other.top and other.bottom < self.top

    def is_within(self, width: float, height: float) -> bool:
        """Say whether it lies inside a plot of this size."""
        return self.left >= 0 and self.right <= width and self.bottom >= 0 and self.top <= height


class Place(NamedTuple):
    """Where a label stands. Its point is `across` the plot's width, from 0 to 1, and `up` pixels from its foot."""

    across: float
    up: float
    letters: int
    side: int  # 1 is to the right of the point, and -1 to its left
    rise: float  # in pixels above the point

    def box(self, width: float) -> Box:
        """Return the area that the label covers in a plot of this width."""
        near = self.across * width + self.side * _INDENT
        far = near + self.side * self.letters * _LETTER_WIDTH
        middle = self.up + self.rise
        return Box(min(near, far), max(near, far), middle - _LINE_HEIGHT / 2, middle + _LINE_HEIGHT / 2)


def place_labels(points: Sequence[tuple[float, float]], lengths: Sequence[int], height: float) -> list[Place]:
    """Return a place for a label of each length, beside the point at the same position. Earlier labels choose first.

    Points are (across, up) as in `Place`.
    """
    occupied = {}
    for width in _WIDTHS:
        occupied[width] = [_point_box(across * width, up) for across, up in points]

    def collisions(place: Place) -> int:
        count = 0
        for width, boxes in occupied.items():
            box = place.box(width)
            count += not box.is_within(width, height)
            count += sum(box.overlaps(other) for other in boxes)
        return count

    places = []
    for (across, up), letters in zip(points, lengths, strict=True):
        candidates = list(_candidates(across, up, letters))
        free = (place for place in candidates if not collisions(place))
        best = next(free, None) or min(candidates, key=collisions)
        places.append(best)
        for width, boxes in occupied.items():
            boxes.append(best.box(width))
    return places


def _candidates(across: float, up: float, letters: int) -> Iterator[Place]:
    """Yield the places that a label could take, the nearest first."""
    for step in range(_RISE_STEPS):
        distance = _NEAREST_RISE + _RISE_STEP * step
        for rise, side in product((distance, -distance), (1, -1)):
            yield Place(across, up, letters, side, rise)


def annotation(place: Place, x: float, y: float, markup: str) -> dict[str, Any]:
    """Return Plotly's label for the point at (x, y), with a line that ties the two."""
    return {
        "x": x,
        "y": y,
        "text": markup,
        "font": {"size": 12},
        "xanchor": "left" if place.side > 0 else "right",
        "yanchor": "middle",
        "ax": place.side * _INDENT,
        "ay": -place.rise,
        "borderpad": 0,
        "arrowhead": 0,
        "arrowwidth": 1,
        "arrowcolor": GREY,
        "standoff": _POINT_RADIUS,
    }


def _point_box(x: float, y: float) -> Box:
    return Box(x - _POINT_RADIUS, x + _POINT_RADIUS, y - _POINT_RADIUS, y + _POINT_RADIUS)
