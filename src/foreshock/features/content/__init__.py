"""Content features and tokens. They depend on one commit only, so worker processes compute them."""
