"""Five-in-a-row: its rules, its replay, and the search for forced wins."""
