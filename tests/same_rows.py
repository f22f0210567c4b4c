"""Fails unless two reports hold the same rows. Usage: same_rows.py OUT OTHER"""

import sys

from sgfscan.reports.report import Report

if __name__ == "__main__":
    one, other = map(Report, sys.argv[1:])
    if one.tables != other.tables:
        sys.exit(f"the tables differ: {one.tables} and {other.tables}")
    for name in one.tables:
        rows = one.table(name)
        if not rows.equals(other.table(name)):
            sys.exit(f"the rows of {name} differ")
        print(f"{name}: the same {rows.num_rows:,} rows")
