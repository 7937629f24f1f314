"""The data that persists between runs. All SQL is in this package."""
