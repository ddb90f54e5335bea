"""The dashboard: streamlit run app.py"""

from mccf.dashboard.shared.navigation import current_page

current_page().run()
