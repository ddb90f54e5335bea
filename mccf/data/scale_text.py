"""A scale as people type it. The command imports this module on starting, so it imports nothing heavy."""

import re
from typing import TYPE_CHECKING, Any

from mccf.errors import MccfError
from mccf.messages import Text

if TYPE_CHECKING:
    from mccf.data.scale import Scale

_SCALE_END = r"\s*(-?\d+(?:\.\d+)?)\s*"
_SCALE_TEXT = re.compile(rf"{_SCALE_END}(?:-|–|to|,|\.\.|:){_SCALE_END}")


def is_a_scale(text: str) -> bool:
    """Tell whether a text gives a scale's two ends, as "1 to 5" does."""
    return _SCALE_TEXT.fullmatch(text) is not None


def parse_scale(pair: Any) -> "Scale":
    """Return the scale that a pair of numbers or a text gives.

    >>> [str(parse_scale(pair)) for pair in ((1, 5), "1-5", "-2 to 2", "0..10")]
    ['1 to 5', '1 to 5', '-2 to 2', '0 to 10']
    """
    from mccf.data.scale import SCALE_LIMITS, Scale

    ends = pair
    if isinstance(pair, str):
        match = _SCALE_TEXT.fullmatch(pair)
        ends = match.groups() if match else ()
    try:
        scale = Scale(*map(float, ends))
    except (TypeError, ValueError):
        scale = None
    except OverflowError as error:
        raise MccfError(Text("{scale} is too large."), SCALE_LIMITS) from error
    if scale is None or not scale.low < scale.high:
        raise MccfError(Text("{scale} needs the lowest rating and then the highest, not {pair!r}.", pair=pair))
    if not scale.is_workable:
        raise MccfError(Text("{scale} can't be {low!r} to {high!r}.", low=scale.low, high=scale.high), SCALE_LIMITS)
    return scale
