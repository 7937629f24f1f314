"""Assesses one change."""
