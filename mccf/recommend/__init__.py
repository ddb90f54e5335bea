"""One person's list: its weights, filters and reasons."""
