"""`sgfscan.report`."""

from collections.abc import Iterable
from typing import Unpack

from sgfscan.drawing.page.html import Wanted, page_html
from sgfscan.exports.output import Outputs, local_path
from sgfscan.questions.corpus import open_reports
from sgfscan.questions.filters import FilterArguments, Filters
from sgfscan.questions.keys import By
from sgfscan.sources.inputs import PathText


def report(
    out: PathText | Iterable[PathText],
    path: PathText,
    *,
    by: By = None,
    against: object = None,
    adjust: By = None,
    atari: str | None = None,
    charts: PathText | None = None,
    allow_unfinished: bool = False,
    **filters: Unpack[FilterArguments],
) -> list[str]:
    """Write a page of charts about one or more reports to `path`. Filters are as for `stats`.

    `by` is one key, with a series for each of its values, and `against` the value that the others
    are compared with. `adjust` and `atari` are as for `stats`. `charts` is a folder in which to
    save each chart as SVG and PNG. Returns the notes that the page carries.
    """
    reports = open_reports(out, allow_unfinished)
    chosen, outputs = Filters(**filters), Outputs(reports)
    output = outputs.file(path)
    folder = None if charts is None else local_path(charts, "--charts")

    def save_chart(name: str, content: bytes) -> None:
        assert folder is not None
        outputs.file(folder / name, "--charts").write(content)

    wanted = Wanted(by, against, adjust, atari)
    text, notes = page_html(reports, chosen, wanted, save_chart if folder else None)
    output.write(text.encode())
    return notes
