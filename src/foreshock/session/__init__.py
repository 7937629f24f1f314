"""Opens a repository, updates its store and takes immutable snapshots of its history."""
