"""From a file as people really save it to Ratings: files -> table -> roles -> scales -> reader."""
