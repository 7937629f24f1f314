"""Classifies commits as bug fixes or not."""
