"""Replications of two published studies: their models, labels and evaluation protocols."""
