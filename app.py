"""The dashboard: streamlit run app.py"""

from mccf.dashboard.navigation import current_page

current_page().run()
