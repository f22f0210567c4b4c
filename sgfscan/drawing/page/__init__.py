"""The page of charts about a report."""
