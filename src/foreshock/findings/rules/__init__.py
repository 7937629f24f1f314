"""One module per rule: its declaration `RULE` and the function that applies it."""
