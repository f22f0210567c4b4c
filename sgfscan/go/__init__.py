"""The compiled kernels that replay Go games, read tactics, find patterns and fill planes."""
