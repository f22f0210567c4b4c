"""What the compiled code of Go and of five-in-a-row shares."""
