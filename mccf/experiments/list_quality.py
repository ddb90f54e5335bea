"""Old names, until their callers have moved to `scores`."""

from mccf.experiments.scores import choose_list_metrics as list_metrics
from mccf.experiments.scores import list_scores as list_figures
from mccf.experiments.scores import list_scores_by_people as list_frame
from mccf.experiments.scores import people_tested as people_present

__all__ = ["list_figures", "list_frame", "list_metrics", "people_present"]
