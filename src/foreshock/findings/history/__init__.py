"""Finds the earlier fixes and reverts that a change undoes."""
