"""The parts of the Recommend page: its controls in `questions.py`, and its tabs in `answers.py` and `take_away.py`."""
