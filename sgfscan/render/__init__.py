"""Boards, charts and the report page, for people to look at."""
