"""A model of Terraform modules before and after a change, on which the Terraform rules run."""
