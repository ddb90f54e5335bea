"""What a study or a sweep writes, and the files and commands that let others repeat an experiment."""
