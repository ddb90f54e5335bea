"""An `Analysis` in sentences: the advice, the trend, the groups' differences, and the notes."""
