"""Methods from the literature that a comparison is expected to include. They run only when named."""
