"""The explorer: reports served to the user's own browser."""
