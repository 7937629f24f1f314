"""Typed settings, their validation, and the CI environment."""
