"""The sentences under a risk. Each is true of the change, file, block or symbol that it belongs to."""
