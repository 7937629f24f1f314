"""Finds the symbols that a change edits, and ranks them by how likely each is to hold its defect."""
