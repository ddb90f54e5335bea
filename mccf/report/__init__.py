"""Results as tables and figures, for the pages, the commands and Python alike."""
