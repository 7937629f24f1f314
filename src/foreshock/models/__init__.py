"""The model interface, the default model, the baselines and the registry of model names."""
