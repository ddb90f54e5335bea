"""Themes in review text, and what is praised and complained of.

`corpus.py` reads a data set's text once: it cuts the clauses, gives each a tone, and discovers the themes.
`themes.py` then measures them for one subject.
"""
