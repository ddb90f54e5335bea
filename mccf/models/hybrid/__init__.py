"""The hybrid model, which lists items by the probability that a user picks one and likes it."""
