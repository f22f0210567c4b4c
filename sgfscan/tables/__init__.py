"""The tables' schemas, and making their rows from games."""
