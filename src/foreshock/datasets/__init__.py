"""Builds feature rows and labels from mined history."""
