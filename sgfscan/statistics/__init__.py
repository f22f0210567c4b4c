"""Figures from reports, read some thousands of games at a time so that memory stays bounded."""
