"""The report's tables: their schemas, building them from kernel arrays, writing and reading."""
