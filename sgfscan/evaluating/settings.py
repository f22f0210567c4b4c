"""How KataGo is started: its program, its network and its configuration."""

import gzip
import os
import re
import shutil
import subprocess
import zlib
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from sgfscan.errors import InputError, ScanError
from sgfscan.formats.encoding import typed_text
from sgfscan.workers.pool import usable_cores

_GPU_THREADS = 32
_USUAL_SIDE = 19
# These override the user's configuration. An empty value deletes a key.
_FORCED = "reportAnalysisWinratesAs=BLACK,logToStderr=true,maxTime=,maxPlayouts="


@dataclass(frozen=True)
class EngineSettings:
    """Paths are absolute, but for a program that is to be found on PATH."""

    program: str
    model: str
    config: str | None
    visits: int
    # The seconds of silence after which the engine is taken to hang.
    timeout: float
    # Of the largest board that it will be asked about.
    longest_side: int = _USUAL_SIDE


def model_name(path: str) -> str:
    """The name on a network's first line, which stays the same when its file is renamed."""
    try:
        with gzip.open(path) if path.endswith(".gz") else open(path, "rb") as file:
            name = file.readline(200).strip()
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"--model: cannot read {path}: {cause}") from None
    if not re.fullmatch(rb"[ -~]{1,199}", name):
        raise InputError(f"--model: {path} is not a network of KataGo's, like NAME.bin.gz")
    return name.decode()


def find_program(name: str) -> str:
    if program := shutil.which(name):
        return program
    raise ScanError(
        f"cannot find the program {name}. Install KataGo, as with `conda install -c conda-forge "
        "katago`, or name it with --katago"
    )


def runs_on_cpu(program: str, timeout: float) -> bool:
    try:
        said = subprocess.run(
            [program, "version"], stdin=subprocess.DEVNULL, capture_output=True, timeout=timeout
        )
    except subprocess.TimeoutExpired:
        raise ScanError(f"`{program} version` gave no answer in {timeout:g} seconds") from None
    if said.returncode or b"KataGo" not in said.stdout:
        words = (said.stderr or said.stdout)[-400:].decode(errors="replace").strip()
        raise ScanError(f"`{program} version` does not answer as KataGo does: {words or 'nothing'}")
    return b"Eigen" in said.stdout


def engine_arguments(settings: EngineSettings, uses_cpu: bool, folder: Path) -> list[str]:
    """Writes our configuration in `folder`. The user's comes second, so its keys win."""
    # One thread for each position is the most efficient, since none repeats another's work.
    threads = 2 * usable_cores() if uses_cpu else _GPU_THREADS
    ours = {
        "numAnalysisThreads": threads,
        "numSearchThreads": 1,
        "nnMaxBatchSize": threads,
        "nnCacheSizePowerOfTwo": 16,
    }
    if uses_cpu and settings.longest_side < _USUAL_SIDE:
        # Or a 9x9 board would take as long as a 19x19 one.
        ours["maxBoardSizeForNNBuffer"] = max(settings.longest_side, 2)
    own = _users_settings(settings.config, folder) if settings.config else ""
    # That key has a longer spelling too, and KataGo refuses to have both.
    if re.search(r"(?m)^\s*numSearchThreads", own):
        del ours["numSearchThreads"]
    lines = [*(f"{key} = {value}" for key, value in ours.items()), "@include own.cfg"]
    (folder / "own.cfg").write_text(own, encoding="utf-8")
    (config := folder / "analysis.cfg").write_text("\n".join(lines), encoding="utf-8")
    options = {"-config": str(config), "-override-config": _FORCED, "-model": settings.model}
    return ["analysis", *chain.from_iterable(options.items()), "-quit-without-waiting"]


def _users_settings(path: str, folder: Path) -> str:
    """The text for a copy in `folder`. KataGo itself reads neither a byte order mark nor UTF-16."""
    text = "\n".join(typed_text(Path(path).read_bytes()).replace("\xa0", " ").splitlines())

    def moved(include: re.Match[str]) -> str:
        included = Path(path).parent.joinpath(include[1]).resolve()
        return f'@include "{os.path.relpath(included, folder.resolve())}"'

    return re.sub(r"""(?m)^ *@include[ =]+["']?([^"'#\n]*[^"'#\s]).*""", moved, text)
