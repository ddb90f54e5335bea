"""The hybrid model, which lists items by the probability that a user picks one and likes it.

Some training examples have their dates or most of their history removed, so that the model also serves newcomers
when the data has none.
"""
