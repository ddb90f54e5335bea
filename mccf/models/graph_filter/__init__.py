"""The graph filter: an item-item model for top-N lists, in closed form.

To avoid inverting an item-by-item matrix, the filter is exact on the top 160 eigenvectors and linear on the rest,
and each item keeps only its strongest links. The model chooses its ridge, its damping of popular items and a final
tilt toward popular items on a held-back sixth of its training rows.
"""
