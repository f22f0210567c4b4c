"""What a game is: points, matrices, steps, records, patterns and problems."""
