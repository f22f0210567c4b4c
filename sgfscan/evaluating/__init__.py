"""Asking KataGo about the games of a report."""
