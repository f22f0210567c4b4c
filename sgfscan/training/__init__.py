"""Training examples for a network that plays Go."""
