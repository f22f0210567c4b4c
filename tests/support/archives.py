"""Archives built in memory."""

import bz2
import gzip
import io
import lzma
import sys
import tarfile
import zipfile

import py7zr

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

COMPRESSORS = {"gz": gzip, "bz2": bz2, "xz": lzma, "zst": zstd}


def archive(kind, members):
    members, buffer = members.items() if isinstance(members, dict) else members, io.BytesIO()
    if kind == "zip":
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as packed:
            for name, content in members:
                packed.writestr(name, content)
    elif kind == "7z":
        with py7zr.SevenZipFile(buffer, "w") as packed:
            for name, content in members:
                packed.writestr(content, name)
    else:
        with tarfile.open(fileobj=buffer, mode="w") as packed:
            for name, content in members:
                member = tarfile.TarInfo(name)
                member.size = len(content)
                packed.addfile(member, io.BytesIO(content))
    compressor = COMPRESSORS.get(kind.removeprefix("tar."))
    return compressor.compress(buffer.getvalue()) if compressor else buffer.getvalue()
