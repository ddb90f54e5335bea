"""Jobs: what they compute, the store of their tickets and results, and the runner that executes them."""
