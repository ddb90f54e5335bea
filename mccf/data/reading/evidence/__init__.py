"""The evidence for each role: tests of a column, with the weight that each carries for or against a role.

A column can take a role that its cells allow, once the weights add up to `ENOUGH`. The weights are set, not learned.
"""

from mccf.data.reading.evidence import keys, rating_cells, rating_headings, side_data, unused
from mccf.data.reading.evidence.unused import LINKS, PERSONAL
from mccf.data.reading.evidence.weights import ENOUGH, WORTH_A_MENTION, strongest_objection, weigh

__all__ = ["ENOUGH", "LINKS", "PERSONAL", "WORTH_A_MENTION", "strongest_objection", "weigh"]
__all__ += ["keys", "rating_cells", "rating_headings", "side_data", "unused"]  # importing them declares their evidence
