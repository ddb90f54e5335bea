"""A training-free item-item model for top-N lists."""
