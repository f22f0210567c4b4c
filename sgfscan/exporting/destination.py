"""Where exported games go: one collection, a zip file, or a folder. Nothing appears half done."""

import os
import re
import shutil
import sys
import tempfile
import unicodedata
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sgfscan.errors import InputError
from sgfscan.pipeline.output import Outputs, local_path
from sgfscan.records.record import GameInfo
from sgfscan.sources.inputs import PathText
from sgfscan.sources.names import EXPORT_STAGING, system_path

# Takes a game's file name and its text.
Write = Callable[[str, bytes], object]

STANDARD_OUTPUT = "-"
_COLLECTIONS = (".sgf", ".sgfs")
# A name that ends so is meant as a file, not as a folder.
_OTHER_FILES = re.compile(r"\.(7z|tar|t?gz|bz2|xz|zst|rar|csv|parquet|jsonl?|html?|txt|gib|ngf)")
_NAME_PART_CHARACTERS = 24
# With this ending, no program takes a game of an unfinished export for a record.
_STAGED = ".part"


def file_name(number: int, info: GameInfo) -> str:
    """Like `000012-2016-03-09-Lee_Sedol-AlphaGo.sgf`. The number keeps names apart and in order,
    and of a record's text only letters, digits and hyphens get in.
    """
    parts = [f"{number:06}"]
    for text in (info.date, info.black_player, info.white_player):
        plain = re.sub(r"[^\w-]+", "_", unicodedata.normalize("NFKC", text or ""))
        parts.append(plain[:_NAME_PART_CHARACTERS].strip("_-"))
    return "-".join(filter(None, parts)) + ".sgf"


class Destination:
    """Raises `InputError` if the path cannot be used, before any work is done."""

    def __init__(self, path: PathText, overwrite: bool, outputs: Outputs) -> None:
        self.name, self._path, self._outputs = os.fspath(path), local_path(path, "-o"), outputs
        is_folder = self.name.endswith(("/", os.sep)) or self._path.is_dir()
        self._suffix = "" if is_folder else self._path.suffix.lower()
        # What an overwritten folder still holds besides the export.
        self.other_files = 0
        if self.name != STANDARD_OUTPUT:
            self._check(overwrite)

    @contextmanager
    def open(self) -> Iterator[Write]:
        if self.name == STANDARD_OUTPUT:
            yield lambda _, text: sys.stdout.buffer.write(text)
        elif self._suffix in _COLLECTIONS:
            with self._outputs.file(self.name, is_record=True).open() as file:
                yield lambda _, text: file.write(text)
        elif self._suffix == ".zip":
            output = self._outputs.file(self.name, is_record=True)
            with output.open() as file, zipfile.ZipFile(file, "w") as archive:
                yield lambda name, text: archive.writestr(_member(name), text)
        else:
            with self._staged_folder() as staging:
                yield lambda name, text: (staging / system_path(name + _STAGED)).write_bytes(text)

    def _check(self, overwrite: bool) -> None:
        is_file = self._suffix in (*_COLLECTIONS, ".zip")
        if _OTHER_FILES.fullmatch(self._suffix):
            raise InputError(f"-o: export writes .sgf, .zip or a folder, not {self._suffix}")
        if not is_file and os.path.lexists(self._path) and not self._path.is_dir():
            raise InputError(f"-o: {self.name} is a file; name a folder, or a .sgf or .zip file")
        if is_file and os.path.lexists(self._path) and not overwrite:
            raise InputError(f"-o: {self.name} exists; --overwrite replaces it")
        held = os.listdir(self._path) if self._path.is_dir() and not overwrite else []
        if any(not name.startswith(EXPORT_STAGING) for name in held):
            raise InputError(
                f"-o: {self.name} is not empty; --overwrite writes into it, and replaces files "
                "of the same name"
            )

    @contextmanager
    def _staged_folder(self) -> Iterator[Path]:
        is_new = not self._path.exists()
        self._path.mkdir(parents=True, exist_ok=True)
        for left_by_a_kill in self._path.glob(f"{EXPORT_STAGING}*"):
            shutil.rmtree(left_by_a_kill)
        try:
            with tempfile.TemporaryDirectory(prefix=EXPORT_STAGING, dir=self._path) as staging:
                yield Path(staging)
                names = [name.removesuffix(_STAGED) for name in os.listdir(staging)]
                # The first stands for the folder; the others can harm only what is there already.
                for name in {*names[:1], *set(names).intersection(os.listdir(self._path))}:
                    self._outputs.file(self._path / name, is_record=True)
                for name in names:
                    os.replace(Path(staging, name + _STAGED), self._path / name)
            self.other_files = len(os.listdir(self._path)) - len(names)
        finally:
            if is_new and not any(self._path.iterdir()):
                self._path.rmdir()


def _member(name: str) -> zipfile.ZipInfo:
    """Without the time of day, so that the same games give the same file."""
    member = zipfile.ZipInfo(name)
    member.compress_type, member.external_attr = zipfile.ZIP_DEFLATED, 0o644 << 16
    return member
