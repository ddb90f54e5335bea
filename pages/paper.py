"""The Paper page: how the paper's model works, and whether its figures reproduce."""

from mccf.dashboard.paper import show_networks, show_paper_table
from mccf.dashboard.shared import widgets
from mccf.dashboard.shared.navigation import page
from mccf.dashboard.shared.workspace import workspace
from mccf.paper.tables import TITLES

with page("How does the paper's model work, and does it reproduce?"):
    space = workspace()
    views = {"networks": "The two networks"}
    for number in (6, 5, 3, 4):
        views[str(number)] = f"Table {number}: {TITLES[number]}"
    view = widgets.segments("table", "View", views, label_visibility="collapsed", wrap=True, resets=["metric"])
    if view == "networks":
        show_networks(space)
    else:
        show_paper_table(space, int(view))
