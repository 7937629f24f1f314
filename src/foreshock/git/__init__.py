"""Runs git and parses its streams. The only package that starts git."""
