"""Train/test splits, metrics and statistical comparison of models."""
