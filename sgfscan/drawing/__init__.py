"""Boards as text, SVG and PNG; the viewer; and sheets of diagrams."""
