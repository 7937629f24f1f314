"""Analyzes the diff of one commit, with no access to history."""
