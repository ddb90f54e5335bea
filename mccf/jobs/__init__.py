"""What a job is, where its result is stored, and the background runner."""
