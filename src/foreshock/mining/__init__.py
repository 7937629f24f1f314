"""Updates the store from the repository's history."""
