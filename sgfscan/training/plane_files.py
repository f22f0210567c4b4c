"""`write_planes`: the examples as compressed `.npz` shards, and a JSON file that lists them."""

import hashlib
import io
import json
import math
import os
import re
import zipfile
from collections.abc import Callable, Iterable, Mapping
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from sgfscan.drawing.paths import shortener
from sgfscan.errors import InputError, ReportError
from sgfscan.exports.output import Outputs, local_path
from sgfscan.go.planes import parse_planes
from sgfscan.questions.corpus import Corpus, open_reports
from sgfscan.questions.filters import FilterArguments, Filters
from sgfscan.sources.inputs import PathText
from sgfscan.training.batches import BatchMaker, Size, checked_seed
from sgfscan.training.examples import TrainingBatch
from sgfscan.training.games import (
    EVERYTHING,
    Share,
    choose_games,
    narrowed,
    training_filters,
    training_notes,
)

INDEX = "planes.json"
# A shard's planes take at most this much memory once loaded, and it has at most so many examples.
SHARD_BYTES = 32 << 20
_SHARD_EXAMPLES = 32_768

# Until the index is written, this file names the shards that are ours, one on each line.
_BEGUN = ".planes-unfinished"
# Like `train-19x19-00007.npz`.
_SHARD = re.compile(r"(?P<split>[\w-]+)-[0-9]+x[0-9]+-[0-9]{5,}\.npz")
_HALF_WRITTEN = re.compile(r"\.[0-9a-f]{32}\.part")
_SPLIT_EXAMPLE = "like train=0.9,test=0.1"


def write_planes(
    out: PathText | Iterable[PathText],
    folder: PathText,
    planes: str | Iterable[str] | None = None,
    *,
    split: str | Mapping[str, float] | None = None,
    seed: int | None = None,
    symmetries: bool = False,
    overwrite: bool = False,
    include_suspect: bool = False,
    include_irregular: bool = False,
    allow_unfinished: bool = False,
    **filters: Unpack[FilterArguments],
) -> dict[str, Any]:
    """Write the batches of `iter_batches` to a folder, and return what its `planes.json` holds.

    `split` names shares that add up to 1, as in `{"train": 0.9, "test": 0.1}`. `seed` shuffles
    the examples.
    """
    chosen = training_filters(filters, include_suspect, include_irregular)
    return write_shards(
        out, folder, planes, chosen, split, seed, symmetries, overwrite, allow_unfinished
    )


def write_shards(
    out: PathText | Iterable[PathText],
    folder: PathText,
    planes: str | Iterable[str] | None,
    filters: Filters,
    split: str | Mapping[str, float] | None,
    seed: int | None,
    symmetries: bool,
    overwrite: bool,
    allow_unfinished: bool,
    progress: Callable[[int], None] | None = None,
) -> dict[str, Any]:
    """As `write_planes`. `progress` is told how many examples have been written so far."""
    wanted, shares, seed = parse_planes(planes), _shares(split), checked_seed(seed, "--seed")
    place = local_path(folder, "-o")
    with Corpus(open_reports(out, allow_unfinished), filters, "go") as corpus:
        games, notes = choose_games(corpus), training_notes(corpus)
    shorten, report_names = shortener(corpus.reports), [report.name for report in corpus.reports]
    settings = {
        "planes": [plane.name for plane in wanted],
        "reports": [shorten(name) for name in report_names],
        # Tells reports of one name apart, without showing where they lie.
        "reports_hash": hashlib.sha256(ascii(report_names).encode()).hexdigest()[:16],
        "filters": corpus.filters.to_json(),
        "split": {name: list(share) for name, share in shares.items()},
        "seed": seed,
        "symmetries": bool(symmetries),
    }
    # `_make_room` decides which shards may be replaced.
    outputs = Outputs(corpus.reports, overwrite=True)
    index_file = outputs.file(place / INDEX)
    _make_room(place, settings, overwrite)

    def shard_examples(size: Size) -> int:
        return min(SHARD_BYTES // (len(wanted) * size[0] * size[1]), _SHARD_EXAMPLES)

    shards, written = [], 0
    for stream, (name, share) in enumerate(shares.items()):
        maker = BatchMaker(wanted, shard_examples, seed, symmetries, stream)
        for number, batch in enumerate(maker.batches(narrowed(games, share), across_sizes=True)):
            examples, _, height, width = batch["planes"].shape
            file = f"{name}-{width}x{height}-{number:05}.npz"
            output = outputs.file(place / file)
            with (place / _BEGUN).open("a", encoding="utf-8") as begun:
                print(file, file=begun)
            output.write(_compressed(batch))
            shards.append(
                {
                    "file": file,
                    "split": name,
                    "height": height,
                    "width": width,
                    "examples": examples,
                }
            )
            written += examples
            if progress:
                progress(written)
    if not written:
        raise ReportError("the chosen games have no moves, so there is no example to write")
    index = settings | {"notes": list(map(shorten, notes)), "examples": written, "shards": shards}
    # Last, so that a folder that has this file is complete.
    index_file.write(json.dumps(index, indent=1).encode() + b"\n")
    (place / _BEGUN).unlink()
    return index


def _shares(split: str | Mapping[str, float] | None) -> dict[str, Share]:
    """For each name, its range of the games' places in the split."""
    if split is None:
        return {"all": EVERYTHING}
    try:
        if isinstance(split, str):
            pairs = [item.split("=") for item in split.split(",") if item.strip()]
            named = [(name.strip(), float(share)) for name, share in pairs]
        else:
            named = [(str(name), float(share)) for name, share in split.items()]
    except (AttributeError, TypeError, ValueError):
        raise InputError(f"--split: {split!r} is not {_SPLIT_EXAMPLE}") from None
    for name, share in named:
        if not re.fullmatch(r"\w[\w-]{0,49}", name):
            raise InputError(f"--split: {name!r} is not a name of letters, digits, _ and -")
        if [other.casefold() for other, _ in named].count(name.casefold()) > 1:
            raise InputError(f"--split: {name} is named twice")
        if not 0 < share <= 1:
            raise InputError(f"--split: a share is above 0 and at most 1, {_SPLIT_EXAMPLE}")
    # Rounded, so that 0.7 and 0.2 end at the 0.9 that a caller of `iter_batches` would type.
    edges = [round(edge, 12) for edge in accumulate((share for _, share in named), initial=0.0)]
    if not math.isclose(edges[-1], 1):
        raise InputError(f"--split: the shares add up to {edges[-1]:g}, and must add up to 1")
    return dict(zip((name for name, _ in named), pairwise([*edges[:-1], 1.0]), strict=True))


def _make_room(folder: Path, settings: Mapping[str, Any], overwrite: bool) -> None:
    """Remove an earlier run's files, and no others: a trainer would take them for this run's."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"-o: {folder} is a file; name a folder")
    folder.mkdir(parents=True, exist_ok=True)
    index, begun = folder / INDEX, folder / _BEGUN
    ours = set(begun.read_text("utf-8").split() if begun.exists() else ())
    advice = "Name another folder, or replace them with --overwrite (overwrite=True)"
    if index.exists():
        try:
            earlier = dict(json.loads(index.read_bytes()))
            ours |= {str(shard["file"]) for shard in earlier["shards"]}
        except (KeyError, TypeError, ValueError):
            earlier = {}
        differing = ", ".join(name for name in settings if earlier.get(name) != settings[name])
        if differing and not overwrite:
            raise InputError(
                f"{folder} holds planes made with other settings ({differing}). {advice}"
            )
    held = sorted(os.listdir(folder))
    for shard in filter(None, map(_SHARD.fullmatch, held)):
        if shard[0] not in ours and shard["split"] in settings["split"] and not overwrite:
            raise InputError(f"{folder} holds others' files with names like {shard[0]}. {advice}")
    # In this order, a kill leaves every earlier shard listed, and no index that lacks its shards.
    with begun.open("a", encoding="utf-8") as file:
        print(*ours, sep="\n", file=file)
    index.unlink(missing_ok=True)
    for name in held:
        if (name in ours and _SHARD.fullmatch(name)) or _HALF_WRITTEN.fullmatch(name):
            (folder / name).unlink()
    begun.unlink()


def _compressed(batch: TrainingBatch) -> bytes:
    """What `numpy.savez_compressed` writes, at a level that is several times as quick."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, array in batch.items():
            with archive.open(f"{name}.npy", "w") as member:
                np.save(member, array, allow_pickle=False)
    return content.getvalue()
