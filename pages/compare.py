from functools import partial

from mccf.dashboard.compare.outside import with_outside_rows
from mccf.dashboard.compare.overview import overview, ranking_to_come
from mccf.dashboard.compare.tabs import TABS
from mccf.dashboard.shared import widgets
from mccf.dashboard.shared.activity import results_or_button
from mccf.dashboard.shared.navigation import page
from mccf.dashboard.shared.workspace import workspace

with page("Which method is best?"):
    space = workspace()
    if stored := results_or_button(space):
        view = overview(with_outside_rows(stored))
        if view.ranking:
            widgets.tabs("tab", {title: partial(draw, view) for title, draw in TABS.items()})
    else:
        ranking_to_come(space.experiment)
