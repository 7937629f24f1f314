"""Reads CSV tables and writes files atomically."""
