"""Features and tokens of a commit, file, block or line, computed from it and from earlier commits only."""
