"""The Improve page: its controls, and the widgets that it adds to the answer in `mccf.report.improve`."""
