"""Themes in review text, found from the data's own words.

`corpus.py` indexes a data set's text and discovers its themes, once. `themes.py` then measures them for one subject.
"""
