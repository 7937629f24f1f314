"""Processes many repositories on a Dask cluster."""
