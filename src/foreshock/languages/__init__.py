"""Comment syntax, file roles and Terraform blocks."""
