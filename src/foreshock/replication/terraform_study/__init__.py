"""Block-level prediction for Terraform (Begoug et al., MSR 2024)."""
