"""What a scan says when it ends."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from sgfscan.games.problems import ERRORS, REPAIRED, SUSPECT
from sgfscan.games.text import counted, flag_of

if TYPE_CHECKING:
    from sgfscan.reports.manifest import Manifest
    from sgfscan.scanning.summary import Summary


_PROBLEM_LINES = (
    ("Skipped", ERRORS),
    ("Suspect (boards may differ from the game played)", SUSPECT),
    ("Repaired (boards are right)", REPAIRED),
)


def error_count(manifest: Manifest) -> int:
    return sum(manifest.problems.get(code, 0) for code in ERRORS)


def summary_lines(summary: Summary, out: str) -> Iterator[str]:
    manifest, counts = summary.manifest, summary.manifest.counts
    yield from _changes(summary)
    line = f"{counted(counts['games'], 'game')} from {counted(counts['files'], 'file')}"
    if counts["games"] > counts["inarow_games"]:
        positions, with_atari = counts["positions"], counts["positions_with_atari"]
        share = f" ({with_atari / positions:.1%})" if positions else ""
        noun = "Go position" if counts["inarow_games"] else "position"
        line += f": {counted(positions, noun)}, {with_atari:,}{share} with a group in atari"
    yield line + "."
    if counts["inarow_games"]:
        games, positions = counts["inarow_games"], counts["inarow_positions"]
        yield f"Five-in-a-row: {counted(games, 'game')}, {counted(positions, 'position')}."
    elif manifest.options["solve"]:
        yield "--solve searched nothing: it is for five-in-a-row games, and none was read."
    if irregular := counts["irregular_games"]:
        yield (
            f"Irregular moves (a ko retaken at once, a suicide, a move out of turn) are in "
            f"{counted(irregular, 'game')}; find --irregular shows them."
        )
    if overridden := counts["go_records_overridden"]:
        yield f"Warning: --rules overrode {counted(overridden, 'record')} marked as Go (GM[1])."
    if counts["empty_points"]:
        yield f"--stone found no stone {counted(counts['empty_points'], 'time')}; no rows there."

    yield from problem_counts(manifest.problems)
    if "several_games" in manifest.problems and not manifest.options["variations"]:
        yield "Some records hold further games or problems as variations; --variations reads them."
    if manifest.left_out:
        left_out = (f"{n:,} by {flag_of(name)}" for name, n in manifest.left_out.items())
        yield f"Games left out: {', '.join(left_out)}."
    yield from summary.notes
    yield from passed_over_lines(manifest.passed_over)
    if gone := counts["files_gone"]:
        yield f"Gone, with their rows kept until --prune: {counted(gone, 'file')}."
    if not_kept := counts["games_not_kept"]:
        yield (
            f"The report does not keep {counted(not_kept, 'game')}, whose files could not be read "
            "again. Their rows stay, but find, export and planes cannot use them."
        )
    kind = "CSV" if manifest.options["format"] == "csv" else "Parquet"
    yield f"{kind} tables in {out}: {', '.join(manifest.tables)}."


def problem_counts(by_code: Mapping[str, int]) -> Iterator[str]:
    for title, codes in _PROBLEM_LINES:
        if found := [f"{by_code[code]:,} {code}" for code in codes if code in by_code]:
            yield f"{title}: {', '.join(found)}."


def _changes(summary: Summary) -> Iterator[str]:
    if (
        summary.changed_files
        or summary.pruned_files
        or (summary.new_files and summary.unchanged_files)
    ):
        yield (
            f"Files: {summary.new_files:,} new, {summary.changed_files:,} changed, "
            f"{summary.unchanged_files:,} unchanged, {summary.pruned_files:,} pruned."
        )
    elif summary.unchanged_files and not summary.has_new_tables:
        yield "The report is up to date."
    if summary.games_rebuilt:
        yield f"Made the tables of {counted(summary.games_rebuilt, 'game')} from the kept games."


def passed_over_lines(labels: dict[str, int]) -> Iterator[str]:
    if not labels:
        return
    common = sorted(labels, key=lambda label: -labels[label])
    listed = ", ".join(f"{labels[label]:,} {label}" for label in common[:5]) + (
        ", ..." if len(common) > 5 else ""
    )
    yield f"Passed over as holding no records: {counted(sum(labels.values()), 'file')} ({listed})."
