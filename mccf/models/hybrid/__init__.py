"""Lists by the chance that a person picks an item and likes it."""
