"""The paper's published figures, ours beside them, and what reproduces."""
