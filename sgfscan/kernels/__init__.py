"""What the Go and five-in-a-row kernels share: compiling, batches of games, and selection."""
