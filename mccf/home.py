"""The location of the dashboard's scripts."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
# A wheel holds app.py, pages/ and .streamlit/ inside the package, and a checkout beside it.
APP_FOLDER = _PACKAGE / "_app" if (_PACKAGE / "_app").is_dir() else _PACKAGE.parent
