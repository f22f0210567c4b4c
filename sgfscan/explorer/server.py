"""`sgfscan.explore`: a web server that answers only the user's own browser."""

import logging
import secrets
import socket
import tempfile
import threading
import webbrowser
from collections.abc import Iterable
from contextlib import closing
from importlib.resources import files
from pathlib import Path
from typing import Any, Unpack

import flask
import jinja2
import waitress
from numba.core import event

from sgfscan.drawing.paths import shortener
from sgfscan.drawing.viewer import Viewer, content_security_policy, environment
from sgfscan.errors import InputError, ScanError, SgfscanError
from sgfscan.explorer.archive import Archive, Unavailable
from sgfscan.explorer.state import FILTERS, in_page_words
from sgfscan.explorer.views import Views
from sgfscan.games.events import LEVELS, MOTIFS, PUZZLE_KINDS
from sgfscan.questions.filters import FilterArguments, Filters
from sgfscan.sources.inputs import PathText

LOOPBACK = "127.0.0.1"
_SCRIPT = (files("sgfscan.explorer") / "templates/explorer.js").read_text(encoding="utf-8")
_LONGEST_REQUEST = 16_384


def explore(
    out: PathText | Iterable[PathText],
    *,
    port: int = 0,
    no_browser: bool = False,
    allow_unfinished: bool = False,
    **filters: Unpack[FilterArguments],
) -> None:
    """Print the explorer's address, open it in a browser, and serve the reports until Ctrl-C.

    A `port` of 0 takes any free one. Raises `ScanError` if the port cannot be used.
    """
    if not 0 <= port <= 65535:
        raise InputError(f"--port: {port} is not from 0 to 65535")
    with closing(Archive(out, allow_unfinished, Filters(**filters))) as archive:
        try:
            listener = socket.create_server((LOOPBACK, port))
        except OSError as error:
            raise ScanError(
                f"cannot listen on port {port}: {error.strerror}. Leave out --port to take any "
                "free one"
            ) from None
        port, token, compiling = listener.getsockname()[1], secrets.token_urlsafe(18), _Compiling()
        address = f"http://{LOOPBACK}:{port}/{token}/"
        # It warns whenever requests wait for one another, as ours do by design.
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        server = waitress.create_server(
            _application(archive, port, token, compiling),
            sockets=[listener],
            threads=8,
            max_request_header_size=_LONGEST_REQUEST,
            max_request_body_size=1,
        )
        with (
            closing(server),
            event.install_listener("numba:compile", compiling),
            tempfile.TemporaryDirectory(prefix="sgfscan-") as private,
        ):
            print(address, flush=True)
            if not no_browser:
                redirect = _redirect_file(Path(private), address).as_uri()
                threading.Thread(target=webbrowser.open, args=[redirect], daemon=True).start()
            server.run()


def _redirect_file(folder: Path, address: str) -> Path:
    """Other users of the machine can read a browser's command line, so the token stays off it."""
    path = folder / "explorer.html"
    path.write_text(
        f'<!doctype html><meta http-equiv="refresh" content="0; url={address}">'
        f'<title>sgfscan</title><a href="{address}">Open the explorer</a>\n'
    )
    return path


class _Compiling(event.Listener):  # type: ignore[misc]
    depth = 0

    def on_start(self, _event: event.Event) -> None:
        self.depth += 1

    def on_end(self, _event: event.Event) -> None:
        self.depth -= 1


def _application(archive: Archive, port: int, token: str, compiling: _Compiling) -> flask.Flask:
    app, views = flask.Flask(__name__, static_folder=None), Views(archive)
    hosts = {f"{name}:{port}".removesuffix(":80") for name in (LOOPBACK, "localhost")}
    policy = f"{content_security_policy(_SCRIPT)}; connect-src 'self'; frame-ancestors 'none'"

    @app.before_request
    def refuse_strangers() -> None:
        # Another site can point its own name at this machine, but cannot hide that name.
        is_local = flask.request.headers.get("Host", "").lower() in hosts
        given = flask.request.path.lstrip("/").partition("/")[0]
        if not (is_local and secrets.compare_digest(given.encode(), token.encode())):
            flask.abort(403, "Open the address that sgfscan explore printed when it last started.")

    @app.after_request
    def keep_private(response: flask.Response) -> flask.Response:
        response.headers["Content-Security-Policy"] = policy
        response.headers["Referrer-Policy"] = "no-referrer"
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Cache-Control"] = "no-store"
        return response

    @app.errorhandler(SgfscanError)
    def explain(error: SgfscanError) -> Any:
        status = 400 if isinstance(error, InputError) else 500
        return {"error": in_page_words(str(error))}, 503 if isinstance(
            error, Unavailable
        ) else status

    @app.get(f"/{token}/")
    def page() -> str:
        given, shorten = archive.filters.to_json(), shortener(archive.reports)
        return (
            environment()
            .overlay(loader=jinja2.PackageLoader("sgfscan.explorer"))
            .get_template("explorer.html")
            .render(
                name=", ".join(shorten(report.name) for report in archive.reports),
                defaults={name: ", ".join(given.get(name, ())) for name in FILTERS},
                choices={"kind": PUZZLE_KINDS, "motif": MOTIFS, "level": LEVELS},
                viewer=Viewer().markup(_SCRIPT),
            )
        )

    @app.get(f"/{token}/<any(board, games, game, reading, puzzle, players):name>")
    def view(name: str) -> Any:
        answer = getattr(views, name)(flask.request.args) | {"generation": archive.generation}
        return answer, 400 if "error" in answer else 200

    @app.get(f"/{token}/games.sgf")
    def download() -> flask.Response:
        headers = {"Content-Disposition": "attachment; filename=games.sgf"}
        games = views.sgf(flask.request.args)
        return flask.Response(games, mimetype="application/x-go-sgf", headers=headers)

    @app.get(f"/{token}/progress")
    def progress() -> Any:
        searched = views.latest.tally.games.total() if views.latest else 0
        return {"isCompiling": compiling.depth > 0, "searched": searched}

    return app
