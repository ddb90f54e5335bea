"""Data sets by name: the demo, the public ones and the user's uploads."""
