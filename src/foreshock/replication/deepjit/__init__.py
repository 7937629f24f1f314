"""DeepJIT (Hoang et al., MSR 2019) and its baselines."""
