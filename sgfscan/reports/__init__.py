"""The tables, and writing and reading a report of any format version."""
