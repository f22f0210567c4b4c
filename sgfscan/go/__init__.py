"""The Go kernel: arrays in, arrays out, no I/O."""
