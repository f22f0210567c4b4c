"""From paths, URLs and archives to named streams of bytes."""
