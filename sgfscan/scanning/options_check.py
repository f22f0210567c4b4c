"""Whether a scan's options fit the report that OUT holds."""

from dataclasses import replace

from sgfscan.errors import ScanError
from sgfscan.games.options import Options, make_options
from sgfscan.games.text import flag_of
from sgfscan.reports import older_formats
from sgfscan.reports.manifest import Manifest
from sgfscan.reports.store import Store
from sgfscan.tables.choice import with_tables

_ADVICE = "Use another OUT, or --overwrite to replace the report"
# These change no row that the report has.
_FREE = ("tables", "tables_if_needed", "excel")


def continued_options(store: Store, manifest: Manifest, options: Options) -> Options:
    """The options, with the report's tables, and its `--stone` unless they have their own.

    Raises `ScanError` if they differ in anything else.
    """
    before = manifest.options
    if not options.stones and not options.every_stone:
        earlier = make_options(stones=before["stones"])
        options = replace(options, stones=earlier.stones, every_stone=earlier.every_stone)
    options = with_tables(options, before["tables"], before["tables_if_needed"])
    now, free = options.to_json(), set(_FREE)
    before = older_formats.comparable_options(manifest, now)
    if "stones" not in before["tables"] or older_formats.keeps_games(manifest):
        free.add("stones")
    if before["solve"] != now["solve"]:
        free.add("budget")
    differences = [
        difference
        for name in now
        if name not in free
        for difference in _differences(name, before.get(name), now[name])
    ]
    if differences:
        raise ScanError(
            f"{store.name} was scanned with other options: {'; '.join(differences)}. {_ADVICE}"
        )
    return options


def _differences(name: str, before: object, now: object) -> list[str]:
    if name == "filters":
        old, new = (value if isinstance(value, dict) else {} for value in (before, now))
        return [d for key in old | new for d in _differences(key, old.get(key), new.get(key))]
    flag = flag_of("stone" if name == "stones" else name)
    return [f"{flag} was {_shown(before)}, now {_shown(now)}"] if before != now else []


def _shown(value: object) -> str:
    if isinstance(value, list):
        value = ",".join(value)
    return "on" if value is True else str(value or "not given")[:80]
