"""Fits, caches and saves models."""
