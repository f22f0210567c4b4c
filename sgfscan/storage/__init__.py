"""A report's files: where they lie, and the records that say what they hold."""
