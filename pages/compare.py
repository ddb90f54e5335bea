"""The Compare page: which method is best, and how sure that is."""

from mccf.dashboard.compare.outside import with_outside_rows
from mccf.dashboard.compare.overview import overview, ranking_to_come
from mccf.dashboard.compare.tabs import show_details
from mccf.dashboard.shared.activity import results_or_button
from mccf.dashboard.shared.navigation import page
from mccf.dashboard.shared.workspace import workspace

with page("Which method is best?"):
    space = workspace()
    comparison = results_or_button(space)
    if comparison is None:
        ranking_to_come(space.experiment)
    else:
        question = overview(with_outside_rows(comparison))
        if question.ranking:
            show_details(question)
