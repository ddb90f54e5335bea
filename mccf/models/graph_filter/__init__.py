"""The graph filter: an item-item model for top-N lists, in closed form."""
