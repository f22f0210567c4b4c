"""From bytes to games: cut a source into pieces, then read each piece into a `Record`."""
