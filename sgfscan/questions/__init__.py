"""Questions to reports: SQL, statistics and searches."""
