__version__ = "0.4.0"

# Raise this when a record would be read differently. A scan then reads its inputs again.
READERS_VERSION = 4
