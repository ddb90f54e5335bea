"""What an item should improve."""
