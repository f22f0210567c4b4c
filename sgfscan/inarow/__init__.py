"""The five-in-a-row kernels: arrays in, arrays out, no I/O. One engine serves every rule set."""
