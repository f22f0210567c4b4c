"""From bytes to games, with a module for each format."""
