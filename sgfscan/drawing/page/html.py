"""The page: one HTML file that opens offline."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

from sgfscan.drawing.page import charts
from sgfscan.drawing.page.examples import Examples
from sgfscan.drawing.page.go_sections import go_sections
from sgfscan.drawing.page.inarow_section import inarow_section
from sgfscan.drawing.page.parts import Section
from sgfscan.drawing.page.series import Series
from sgfscan.drawing.paths import Shortener, shortener
from sgfscan.drawing.svg import svg_to_png, with_heading
from sgfscan.drawing.viewer import Viewer, content_security_policy, environment
from sgfscan.errors import InputError
from sgfscan.games.problems import ERRORS, SUSPECT
from sgfscan.games.text import counted, flag_of
from sgfscan.questions.atari_condition import narrow_ataris
from sgfscan.questions.corpus import Corpus, game_types
from sgfscan.questions.filters import Filters
from sgfscan.questions.go_figures import tactics_notes
from sgfscan.questions.keys import (
    GO_KEYS,
    INAROW_KEYS,
    By,
    Key,
    key_notes,
    named,
    read_adjust,
    read_keys,
)
from sgfscan.questions.position_rows import require_every_position
from sgfscan.reports.report import Report

# Takes a file's name and its content.
SaveChart = Callable[[str, bytes], None]

_KEYS = {"go": GO_KEYS, "inarow": INAROW_KEYS}
# About 1,500 pixels across, which is 300 to the inch at the size that a chart is drawn for.
_CHART_ZOOM = 4


class Wanted(NamedTuple):
    """The flags that the page shares with `stats`."""

    by: By
    against: object
    adjust: By
    atari: str | None


def page_html(
    reports: Sequence[Report], filters: Filters, wanted: Wanted, save_chart: SaveChart | None
) -> tuple[str, list[str]]:
    """The page, and the notes that it carries."""
    shorten, viewer = shortener(reports), Viewer()
    kinds = sorted({kind for each in reports for kind in game_types(each)})
    if wanted.atari is not None and "go" not in kinds:
        raise InputError("--atari: there is no Go game")
    flags = _flags(filters, wanted.atari)
    by_type: dict[str, list[Section]] = {}
    with ExitStack() as stack, charts.in_style():
        corpora = {kind: stack.enter_context(Corpus(reports, filters, kind)) for kind in kinds}
        both = stack.enter_context(Corpus(reports, filters))
        everything = corpora[kinds[0]] if len(kinds) == 1 else both
        keys, adjusted = _keys(everything, kinds, wanted)
        notes = everything.notes(" ".join([wanted.atari or "", *(k.sql for k in keys + adjusted)]))
        for kind, corpus in corpora.items():
            key = next(iter(_of_kind(keys, kind)), None)
            against = wanted.against if key else None
            adjust = _of_kind(adjusted, kind) if key else []
            notes += key_notes([key] if key else [], corpus) + key_notes(adjust, corpus, "--adjust")
            if kind == "go":
                require_every_position(corpus)
                corpus.database.require("positions", "ataris")
                notes += narrow_ataris(corpus, wanted.atari) + tactics_notes(corpus)
                by_type[kind], more = _go_sections(corpus, key, against, adjust, viewer, shorten)
            else:
                section, more = inarow_section(corpus, key, against, adjust, shorten)
                by_type[kind] = [section]
            notes += more
            if save_chart:
                _save_charts(by_type[kind], corpus, shorten(" ".join(flags)), save_chart)
    shown = [kind for kind in kinds if any(by_type[kind])]
    sections = [section for kind in shown for section in by_type[kind] if section]
    page = environment().get_template("page.html")
    text = page.render(
        title=_title(shown, filters),
        names=[each.name for each in reports],
        flags=flags,
        about_player=bool(filters.players) and "go" in shown,
        notes=notes,
        sections=sections,
        problems=_problems(reports),
        short=shorten,
        viewer=viewer.markup(),
        policy=content_security_policy(),
    )
    return text, notes


def _keys(corpus: Corpus, kinds: Sequence[str], wanted: Wanted) -> tuple[list[Key], list[Key]]:
    """Those of `--by` and of `--adjust`."""
    allowed = list(dict.fromkeys(name for kind in kinds or ["go"] for name in _KEYS[kind]))
    keys = read_keys(wanted.by, allowed, corpus)
    if len(keys) > 1 or (wanted.against is not None and not keys):
        raise InputError("the page compares the values of one key; give exactly one --by")
    return keys, read_adjust(wanted.adjust, keys, allowed, corpus)


def _of_kind(keys: Sequence[Key], kind: str) -> list[Key]:
    """A key such as `opening` is for one type of game alone."""
    of_others = {*GO_KEYS, *INAROW_KEYS} - set(_KEYS[kind])
    return [key for key in keys if key.name not in of_others]


def _go_sections(
    corpus: Corpus,
    key: Key | None,
    against: object,
    adjust: Sequence[Key],
    viewer: Viewer,
    shorten: Shortener,
) -> tuple[list[Section], list[str]]:
    """The sections, and the notes on their comparison."""
    (role,) = named("role")
    key = key or (role if corpus.filters.players else None)
    series, roles = Series(corpus, key, shorten, against, adjust), None
    if corpus.filters.players:
        roles = series if series.key == role else Series(corpus, role, shorten)
    sections = list(go_sections(series, roles, Examples(corpus, viewer, shorten)))
    return sections, series.compared.notes if key and sections else []


def _title(kinds: Sequence[str], filters: Filters) -> str:
    if not kinds:
        return "No games to show"
    if filters.players:
        return f"The games of {', '.join(filters.players)}"
    return "Ataris and tactics" if "go" in kinds else "Five in a row"


def _flags(filters: Filters, atari: str | None) -> list[str]:
    given = filters.to_json() | {"aliases": bool(filters.aliases), "atari": atari}
    return [
        flag_of(name) + ("" if value is True else f" {value}")
        for name, values in given.items()
        if values
        for value in (values if isinstance(values, list) else [values])
    ]


def _save_charts(sections: Sequence[Section], corpus: Corpus, flags: str, save: SaveChart) -> None:
    """Each is named after its title, as in `by-move-number.svg`, and needs no page around it."""
    seen: Counter[str] = Counter()
    for chart in (chart for section in sections for chart in section.charts):
        name = "-".join(re.findall(r"[a-z0-9]+", chart.title.lower()))[:80]
        seen[name] += 1
        name += f"-{seen[name]}" if seen[name] > 1 else ""
        [(games,)] = corpus.database.execute(f"SELECT count(*) FROM games WHERE {chart.about}")
        with_flags = f", with {flags}" if flags else ""
        facts = f"From {counted(games, 'game')}{with_flags}."
        if intervals := chart.drawing.intervals:
            facts += (
                f" {intervals} are 95% confidence intervals, allowing for shared games and players."
            )
        title = chart.title
        if chart.subject:
            title = f"{chart.subject}, {title[0].lower()}{title[1:]}"
        svg = with_heading(chart.drawing.svg, title, [chart.caption, facts])
        save(f"{name}.svg", svg.encode())
        save(f"{name}.png", svg_to_png(svg, _CHART_ZOOM))


def _problems(reports: Sequence[Report]) -> list[dict[str, Any]]:
    counts: Counter[str] = Counter()
    examples: dict[str, dict[str, Any]] = {}
    for opened in reports:
        for rows in opened.chunks("problems"):
            codes = rows["code"].to_pandas()
            counts.update(codes.value_counts().to_dict())
            for index, code in codes.drop_duplicates().items():
                examples.setdefault(code, rows.slice(index, 1).to_pylist()[0])
    ranked = sorted(
        counts, key=lambda code: (code not in ERRORS, code not in SUSPECT, -counts[code])
    )
    return [
        examples[code]
        | {
            "count": counts[code],
            "effect": "skipped" if code in ERRORS else "suspect" if code in SUSPECT else "repaired",
        }
        for code in ranked
    ]
