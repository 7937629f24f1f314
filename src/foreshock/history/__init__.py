"""Commit order, the commit graph and incremental blame."""
