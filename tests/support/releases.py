"""Whole reports that released versions wrote, with their inputs. Never rewrite the archives.

Each holds `in`, and its reports `parquet` and `csv` in shards of 3,000 bytes. Besides:

- Format 1 has `asked`, from `in/1.sgf` with `--solve vcf --requests r.csv`.
- Format 2 has `ko-FORMAT` of `ko`, and `long-FORMAT` of `long` with `--tables positions`.
- Format 3 has `stopped`, whose rerun was killed while it replaced the rows of `in/1.sgf`.
- Format 4 has evaluations of `in/1.sgf`, and `stopped`, whose second run was killed while it moved
  its parts into place.
"""

import tarfile

from tests.support.shared import ROOT


def unpack_release(format_version):
    """Into the current folder."""
    with tarfile.open(ROOT / f"tests/reports/{format_version}-whole.tar.xz") as archive:
        archive.extractall(filter="data")
