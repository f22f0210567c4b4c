"""The library's entry points for scanning and for single positions."""
