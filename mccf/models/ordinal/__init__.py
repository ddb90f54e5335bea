"""The ordinal model: user and item effects make features, and a head turns them into a probability for each level."""
