import os
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest
import urllib3

import sgfscan
from sgfscan.reports.manifest import Manifest
from sgfscan.reports.store import Store
from tests.support.explorer import exploring
from tests.support.scans import rows, run, scan, scan_text, wait_until, write
from tests.support.shared import DATA, ROOT

CORNER = "----+\n....|\n....|\n....|\nX...|\n"


def test_the_first_moves_by_hand(explorer):
    answer = explorer.ask("board")
    assert answer["headline"] == "4 hits in 4 of 6 games (66.7%)."
    assert [(m["name"], m["hits"], m.get("won", "")[:7]) for m in answer["moves"]] == [
        ("Black D16", 3, "66.7% ("),
        ("Black D17", 1, ""),
        ("No move here", 0, ""),
    ]
    assert [(p["period"], p["games_with_hits"]) for p in answer["periods"]][2] == ("2003", 2)


@pytest.mark.parametrize(
    ("state", "wanted"),
    [
        ({"steps": "PpdPdp"}, {"moves": "Q16 D4"}),
        (
            {"steps": "Ppd", "player": "Ann", "fixed": 1},
            {"moves": "Q16", "player": "Ann", "fixed_color": True},
        ),
        (
            {"steps": "waaeaabpd", "area": "sapd", "years": "2002-"},
            {"pattern": CORNER, "years": "2002-"},
        ),
    ],
)
def test_the_numbers_and_the_games_are_those_of_find(explorer, report, state, wanted):
    answer, found = explorer.ask("board", **state), sgfscan.find(report, **wanted)
    *moves, none = (row for row in answer["moves"] if "hits" in row)
    expected = sorted(found.attrs["continuations"], key=lambda move: move["side"] == "opponent")
    assert [{name: move[name] for name in expected[0]} for move in moves] == expected
    assert (none["hits"], answer["periods"]) == (
        found.attrs["no_continuation"],
        found.attrs["periods"],
    )
    assert explorer.ask("games", **state)["count"] == found.attrs["games_with_hits"]
    downloaded = scan_text(explorer.get("games.sgf", **state).data)["games"]
    signatures = sgfscan.read_table(report, "games")["signature"]
    assert rows(downloaded, "signature") == list(signatures[found["game"].unique()])


def test_the_server_knows_the_rules(explorer):
    # White's stone is captured, and a move on a stone changes nothing.
    answer = explorer.ask("board", steps="PbaPaaPbaPab")
    assert (answer["steps"], answer["toMove"]) == ("PbaPaaPab", "White")
    assert answer["board"]["picture"].count('r="11.3"') == 3  # Two stones, and the ring.
    assert answer["notes"][0].startswith("No game matches. To find some, take a move back")
    assert explorer.ask("board", steps="bbababWaa")["steps"] == "bbabab"
    smaller = explorer.ask("board", steps="Ppd", area="aadd", size=13)
    assert (smaller["steps"], smaller["corners"]) == ("", "")
    assert "The position did not fit this board, and was cleared." in smaller["notes"]
    assert "Put a stone" in explorer.ask("board", area="ddhh")["headline"]


def test_an_empty_board_has_every_game_and_offers_the_handicap_positions():
    two, three = "(;HA[2]AB[pd][dp];W[pp])", "(;HA[3];AB[pd][dp][pp];W[dd])"
    scan_text(f"(;B[pd]){two * 2}(;HA[2]AB[dd][pp];W[pd]){three}", out="out")
    with exploring("out") as explorer:
        answer = explorer.ask("board", handicap="2-9")
        assert answer["notes"][0] == "The filter “Handicap” left out 1 game."
        _, first, second = answer["moves"]
        assert (first["name"], first["share"], second["hits"]) == ("Handicap 2", 0.75, 1)
        after = explorer.ask("board", handicap="2-9", steps=first["step"])
        assert (after["hits"], after["toMove"]) == (3, "White")
        assert explorer.ask("games", handicap="2-9")["count"] == 4
        assert explorer.get("games.sgf").data.count(b"FF[4]") == 5


def test_what_cannot_be_found_is_said_first(explorer):
    notes = explorer.ask("board", player="ann")["notes"]
    assert notes[0].startswith("No player is named 'ann'. The nearest names: 'Ann'")
    assert "no save puzzle" in explorer.ask("puzzle", kind="save", motif="net")["notes"][0]
    game = explorer.ask("games")["games"][0]["id"]
    assert explorer.get("reading", open=game, stone="A" + "9" * 5000).status == 400


def test_puzzles_are_those_of_the_command_in_its_order(explorer, report):
    at, nodes = 0, []
    while "notes" not in (answer := explorer.ask("puzzle", at=at)):
        at = answer["at"] + ("figure" in answer)
        nodes += [explorer.ask("game", open=answer["id"])["game"]["details"][-1]] * ("id" in answer)
    assert nodes == [f"games.sgf, game {game}" for game in sgfscan.puzzles(report)["game"]]
    assert "no more such puzzles" in answer["notes"][0]


def test_it_answers_only_its_own_address_on_loopback(explorer):
    address = urlsplit(explorer.address)
    (listening,) = (
        c for c in psutil.Process(explorer.process.pid).net_connections() if c.status == "LISTEN"
    )
    assert tuple(listening.laddr) == ("127.0.0.1", address.port)
    for path in ("/", "/board", "/wrong/board", "/é/", address.path[:-2] + "/"):
        assert urllib3.request("GET", f"http://{address.netloc}{path}").status == 403
    assert explorer.get("board", {"Host": f"example.com:{address.port}"}).status == 403
    assert explorer.get("board", {"Host": f"localhost:{address.port}"}).status == 200


@pytest.mark.parametrize(
    ("name", "fields"),
    [
        ("board", {"steps": "Paa?"}),
        ("board", {"steps": "P--" * 501}),
        ("board", {"steps": "P--" * 9000}),
        ("board", {"area": "aaZ"}),
        ("board", {"size": "99"}),
        ("board", {"size": "0"}),
        ("board", {"years": "1; DROP TABLE games"}),
        ("board", {"years": "9" * 50}),
        ("board", {"player": "x" * 999}),
        ("games", {"sort": "date; --"}),
        ("games", {"page": "-1"}),
        ("game", {"open": "../manifest.json"}),
        ("puzzle", {"motif": "x"}),
        ("../manifest.json", {}),
    ],
)
def test_a_bad_request_gets_a_4xx(explorer, name, fields):
    assert 400 <= explorer.get(name, **fields).status < 500


def test_it_takes_no_body_and_no_sql(explorer):
    assert urllib3.request("POST", explorer.address + "board", body=b"x" * 99).status == 413
    assert explorer.ask("board", where="false", player="' OR true --")["hits"] == 0
    assert explorer.ask("board", where="false")["hits"] == 4


def test_two_tabs_get_their_own_answers(explorer):
    states = [{"player": name} for name in ("Ann", "Bo", "Cy", "")] * 8
    with ThreadPoolExecutor(4) as tabs:
        counts = list(tabs.map(lambda state: explorer.ask("games", **state)["count"], states))
    assert counts == [3, 3, 1, 6] * 8


def test_it_recovers_from_a_scan_writes_nothing_and_stops_cleanly():
    def files():
        return {path: path.stat().st_mtime_ns for path in Path("out").rglob("*")}

    scan_text("(;B[pd])", out="out")
    with exploring("out", stderr=subprocess.PIPE) as explorer:
        assert explorer.ask("board", steps="Ppd")["hits"] == 1
        whole = Path("out/manifest.json").read_bytes()
        Manifest(options={"format": "parquet"}).write(Store("out"))
        assert explorer.get("board").status == 503
        Path("out/manifest.json").write_bytes(whole)
        scan_text("(;B[qd])", out="out", overwrite=True)
        before = files()
        answer = explorer.ask("board", steps="Ppd")
        assert (answer["hits"], answer["generation"]) == (0, 1)
        explorer.process.send_signal(signal.SIGINT)
        assert (explorer.process.wait(30), explorer.process.stderr.read()) == (0, "")
    assert files() == before


def test_what_cannot_be_served_gets_a_clear_message(report):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"cannot listen on port {port}" in run("explore", report, "--port", port).stderr
    assert "is not a report" in run("explore", "nowhere").stderr
    assert "did not store its games" in run("explore", ROOT / "tests/reports/1-parquet").stderr
    scan(DATA / "inarow", out="five")
    assert "no Go game in five" in run("explore", "five").stderr


def test_the_browser_is_given_a_private_file_and_not_the_token(report):
    browser = Path(write("browser", '#!/bin/sh\necho "$1" > given.part; mv given.part given\n'))
    browser.chmod(0o700)
    environment = os.environ | {"BROWSER": str(browser.resolve())}
    with exploring(report, browser=True, env=environment) as explorer:
        wait_until(Path("given").exists)
        given = Path("given").read_text().strip()
        redirect = Path(given.removeprefix("file://"))
        assert explorer.address.split("/")[-2] not in given
        assert f"url={explorer.address}" in redirect.read_text()
        assert redirect.parent.stat().st_mode & 0o077 == 0
