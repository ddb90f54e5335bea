"""The answer to "what should they try next?", described once for the Recommend page and `mccf recommend`."""
