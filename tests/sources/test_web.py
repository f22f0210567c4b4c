import base64
import email.utils
import os
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from sgfscan import InputError, ScanError
from sgfscan.formats.reader import portions
from sgfscan.games.options import Options
from sgfscan.sources import web
from sgfscan.sources.names import without_secrets
from tests.support.archives import archive
from tests.support.inputs import files, found
from tests.support.scans import rows, run, scan, simple_game, write
from tests.support.servers import free_port, web_server

GAMES = "".join(simple_game(n, 60) for n in range(20)).encode()


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(web, "RETRY", web.RETRY.new(backoff_factor=0))
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.mark.parametrize(
    ("url", "public"),
    [
        ("https://me:p@ss@h:8/a.zip!b@c.sgf", "https://h:8/a.zip!b@c.sgf"),
        ("s3://KEY:se/cret@bucket/a.sgf", "s3://bucket/a.sgf"),
        ("https://h/a?X-Amz-Date=1&versionId=2&X-Amz-Signature=s", "https://h/a?versionId=2"),
        ("https://h/a?AWSAccessKeyId=k&Expires=1&Signature=s!d/b.sgf", "https://h/a!d/b.sgf"),
        ("https://h/a?sv=1&se=2&sp=r&sig=s%2B", "https://h/a"),
        ("https://h/get?token=a!b&id=3!x!.sgf", "https://h/get?id=3!x!.sgf"),
        ("https://h/get?id=3&sp=1&key=a.sgf", "https://h/get?id=3&sp=1&key=a.sgf"),
        ("abfs://container@account/a.sgf", "abfs://container@account/a.sgf"),
        ("games/a@b?token=1.sgf", "games/a@b?token=1.sgf"),
    ],
)
def test_secrets_go_and_what_names_the_file_stays(url, public):
    assert without_secrets(url) == without_secrets(public) == public


def test_a_new_signature_is_the_same_source_and_no_secret_is_kept():
    content = archive("zip", {"a.sgf": simple_game(0).encode()})

    def answer(request):
        login = "Basic " + base64.b64encode(b"me:hush/1").decode()
        is_allowed = request.headers["Authorization"] == login and "&sig=hush" in request.path
        if is_allowed and request.command == "GET" and "id=3" in request.path:
            request.reply(200, content, ETag='"1"')
        else:
            request.reply(403 if "id=3" in request.path else 404)

    with web_server(answer) as server:
        url, source = server.replace("//", "//me:hush%2F1@"), f"{server}/get?id=3!a.sgf"
        for signature in ("hush1", "hush2"):
            tables = scan(f"{url}/get?id=3&sig={signature}", out="out", format="csv")
            assert rows(tables["games"], "source") == [source]
        assert found(f"{url}/get?id=3&sig=hush!a.sgf") == ([source], [])
        for wrong, cause in [("id=4&sig=hush", "does not exist"), ("id=3&token=hush", "403")]:
            message = run("scan", f"{url}/get?{wrong}", "-o", "other").stderr
            assert (cause in message, "hush" in message) == (True, False)
    assert not any(b"hush" in p.read_bytes() for p in Path("out").rglob("*") if p.is_file())


def test_files_that_differ_only_in_a_secret_are_not_taken_for_one():
    with web_server(lambda request: request.reply(200, GAMES, ETag=request.path[-1])) as server:
        assert len(files([f"{server}/a?token=x1", f"{server}/a?token=y1"])) == 1
        with pytest.raises(InputError, match="differ only in secrets"):
            files([f"{server}/a?token=1", f"{server}/a?token=2"])


def test_a_download_starts_again_after_errors_and_dropped_connections():
    cuts = iter([None, 2000, None, 500, 3000, len(GAMES)])

    def answer(request):
        request.reply(200, GAMES, cut) if (cut := next(cuts)) else request.reply(503)

    with web_server(answer) as server:
        assert b"".join(web.download(server)) == GAMES


def test_retry_after_may_be_a_date(monkeypatch):
    pauses, later = [], email.utils.formatdate(time.time() + 40, usegmt=True)
    monkeypatch.setattr(time, "sleep", pauses.append)
    with web_server(
        lambda r: r.reply(200, GAMES) if pauses else r.reply(429, Retry_After=later)
    ) as s:
        assert b"".join(web.download(s)) == GAMES
    assert [10 < pause <= 40 for pause in pauses] == [True]


def test_an_address_keeps_its_last_slash():
    with web_server(lambda r: r.reply(200 if r.path == "/7/" else 404, GAMES, ETag="1")) as server:
        assert len(scan(f"{server}/7/", out="out")["games"]) == 20
        assert len(scan(write("a.sgf", simple_game(0)), out="out", prune=True)["games"]) == 21


def test_a_file_that_changes_meanwhile_is_not_spliced():
    versions = iter([GAMES, GAMES.lower()])
    with (
        web_server(lambda request: request.reply(200, next(versions), 1000)) as server,
        pytest.raises(ConnectionError, match="changed"),
    ):
        b"".join(web.download(server))


def test_only_silence_times_out(monkeypatch):
    monkeypatch.setattr(web, "SILENCE_SECONDS", 0.5)
    monkeypatch.setattr(web, "RETRY", web.RETRY.new(read=0))

    def answer(request):
        request.reply(200, b"x" * 15, cut=0)
        for _ in range(15):
            time.sleep(2 if request.path == "/silent" else 0.05)
            request.wfile.write(b"x")

    with web_server(answer) as server:
        assert b"".join(web.download(f"{server}/slow")) == b"x" * 15
        with pytest.raises(ConnectionError, match="silent"):
            b"".join(web.download(f"{server}/silent"))


@pytest.mark.parametrize("kind", ["zip", "7z", "tar.gz"])
def test_a_download_that_fails_for_good_may_be_tried_again(kind):
    content = archive(kind, {f"{n}.sgf": simple_game(n, 60).encode() for n in range(20)})
    with web_server(lambda request: request.reply(200, content, len(content) // 2)) as server:
        faults = [portion.fault for portion in portions(*files(f"{server}/a.{kind}"), Options())]
    assert "the download failed: the connection was closed" in faults[-1].problem.message


def test_the_proxy_variables_are_honoured(monkeypatch):
    with (
        web_server(lambda request: request.reply(403)) as server,
        web_server(lambda request: request.reply(200, GAMES)) as proxy,
    ):
        monkeypatch.setenv("http_proxy", proxy)
        assert found(f"{server}/a b.sgf") == ([f"{server}/a b.sgf"] * 20, [])
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        with pytest.raises(ScanError, match="403"):
            found(f"{server}/a.sgf")


def test_a_login_does_not_follow_a_redirect_to_another_server():
    logins = []

    def answer(request):
        logins.append(request.headers["Authorization"])
        request.reply(200, GAMES)

    with web_server(answer) as other, web_server(lambda r: r.reply(302, Location=other)) as server:
        assert b"".join(web.download(server.replace("//", "//me:hush@"))) == GAMES
    assert logins == [None]


def test_a_redirect_keeps_to_the_proxy(monkeypatch):
    with (
        web_server(lambda request: request.reply(403)) as far,
        web_server(lambda request: request.reply(302, Location=far)) as near,
        web_server(lambda request: request.reply(200, GAMES)) as proxy,
    ):
        monkeypatch.setenv("http_proxy", proxy)
        monkeypatch.setenv("no_proxy", near.removeprefix("http://"))
        assert b"".join(web.download(near)) == GAMES


@pytest.mark.parametrize("typed", ["pä", "p%C3%A4"])
def test_a_password_is_sent_in_utf8(typed):
    login = "Basic " + base64.b64encode("me:pä".encode()).decode()
    with web_server(lambda r: r.reply(200, r.headers["Authorization"].encode())) as server:
        assert b"".join(web.download(server.replace("//", f"//me:{typed}@"))) == login.encode()


def test_a_fraction_in_retry_after_is_no_fault():
    statuses = iter([503, 200])
    with web_server(lambda r: r.reply(next(statuses), GAMES, Retry_After="0.5")) as server:
        assert b"".join(web.download(server)) == GAMES


def test_a_server_that_is_away_is_tried_five_more_times(monkeypatch):
    monkeypatch.setattr(web, "RETRY", web.RETRY.new(backoff_factor=0.5))
    port, pauses = free_port(), []
    with ExitStack() as stack:

        def come_back_at_the_last(seconds):
            pauses.append(seconds)
            if seconds == 8:
                stack.enter_context(web_server(lambda request: request.reply(200, GAMES), port))

        monkeypatch.setattr(time, "sleep", come_back_at_the_last)
        assert b"".join(web.download(f"http://127.0.0.1:{port}")) == GAMES
    assert pauses == [1, 2, 4, 8]


def test_volumes_on_a_server():
    content = archive("7z", {"a.sgf": GAMES})
    volumes = {"/p.7z.001": content[:900], "/p.7z.002": content[900:]}

    def answer(request):
        request.reply(200 if request.path in volumes else 404, volumes.get(request.path, b""))

    with web_server(answer) as server:
        assert found(f"{server}/p.7z.001") == ([f"{server}/p.7z.001!a.sgf"] * 20, [])
        del volumes["/p.7z.002"]
        assert "p.7z.002 is missing" in found(f"{server}/p.7z.001")[1][0]
