"""Summarizes a repository: status, accuracy and hotspots."""
