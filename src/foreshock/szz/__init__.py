"""Traces a fix to its bug-inducing lines."""
