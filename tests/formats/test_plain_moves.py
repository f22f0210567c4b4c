"""Plain moves are decoded in bulk. sgfmill on the whole text must give the same records."""

import random
import tarfile
import zipfile

import pytest

from sgfscan.formats import sgf, sgf_collection, sgf_grammar
from sgfscan.games.problems import Skipped
from tests.support.reading import moves, read, read_one
from tests.support.shared import shared_file

PLAIN = {
    "Fox": "(;GM[1]SZ[9]  PB[北]HA[2]  ;AB[cc][gg];W[aa];B[tt];W[bb])",
    "line breaks": "(;SZ[9]\r\n;W[aa]\r\n;B[]\r\n; W[bb]\r\n)\r\n",
    "KGS": "(;SZ[9]\n;W[aa]WL[9.5]OW[3]C[北 [2k\\]: ;B[cc\\] :)\n]\n;B[]\n;W[bb]TB[aa][ab])",
    "KGS, scored": "(;SZ[9];W[aa];B[];TW[aa][ab]\n[ac]TB[cc]W[bb]C[;B[cc\\]])",
    "OGS": "(;SZ[9]\n;W[aa]\n(;B[]\nC[a :)]\n(;W[bb]\n)))",
    "Pandanet": "(;\nSZ[9]CoPyright[x]\n;W[aa]WL[5]\n;B[tt]\n;W[bb]\n;OS[x]\n\n)",
    "GBK": "(;CA[GBK]SZ[9];W[aa]C[黑方];B[];W[bb])".encode("gbk"),
}


@pytest.mark.parametrize("writer", PLAIN)
def test_sgfmill_gets_only_the_header(writer, monkeypatch):
    parsed, parse = [], sgf_grammar.parse
    monkeypatch.setattr(sgf_grammar, "parse", lambda text: parsed.append(text) or parse(text))
    assert moves(read_one(PLAIN[writer])) == "Waa B Wbb"
    (header,) = parsed
    assert b"SZ[9]" in header
    assert b"W[aa]" not in header


def everything(records):
    return [
        r
        if isinstance(r, Skipped)
        else (
            (r.game, r.height, r.width, r.info, r.problems, r.rules, r.to_move, r.tree.branches),
            (r.tree.node_count, r.tree.main_line_nodes, r.tree.main_line_steps),
            (r.tree.steps.dtype, r.tree.steps.tolist()),
        )
        for r in records
    ]


def assert_same_either_way(texts, monkeypatch, **options):
    in_bulk = [everything(read(text, **options)) for text in texts]
    for module in (sgf_collection, sgf):
        monkeypatch.setattr(module, "match_plain_game", lambda data, start: None)
    monkeypatch.setattr(sgf, "parse_in_bulk", sgf_grammar.parse)
    for text, expected in zip(texts, in_bulk, strict=True):
        assert everything(read(text, **options)) == expected, text[:2000]


HEADERS = [
    "", "SZ[9]", "GM[1]SZ[19]PB[北]", "SZ[21]", "SZ[30]", "SZ[9:13]", "GM[4]", "SZ[9]PL[W]AB[aa]",
    "HA[2];AB[cc][dd]", "HA[3];", "B[aa]", "SZ[0]", "CA[GBK]PW[南方]", "AB[zz];C[x];BL[3]",
]  # fmt: skip
USUAL = ["", "", "", "\n", "BL[1.5]", " C[a [2k\\]: (;W[aa\\] \\\\]", "C[黑先]", "TB[aa] [bb]", ";"]
UNUSUAL = [
    "[bb]", "PL[B]", "AE[aa]", "RE[B+R]", "W[cc]", "C[;W[aa]", "C[a]b]", "BW[aa]", ")", "(", "x",
    "(;B[aa])", ";B[a]", ";B[AA]", ";B[pass]", ";B[zz]", ";B[ aa]", "C[a\\]", ";SZ[9]GM[1]", "C[]",
]  # fmt: skip


def random_game(rng):
    text, depth = "(;" + rng.choice(HEADERS), 1
    nests, remarks = rng.random() < 0.3, rng.sample(USUAL, rng.choice([1, 1, 3]))
    for _ in range(rng.randrange(30)):
        if nests and rng.random() < 0.8:
            text, depth = text + "(", depth + 1
        point = rng.choice(["", "tt"]) if rng.random() < 0.05 else rng.choices("abcdefghi", k=2)
        before = rng.choice(remarks) if rng.random() < 0.1 else ""
        text += f";{before}{rng.choice('BW')}[{''.join(point)}]{rng.choice(remarks)}"
        text += rng.choice(UNUSUAL) if rng.random() < 0.03 else ""
    text += rng.choice([")", ")\n"]) * (depth + rng.choice([0] * 20 + [-1, 1]))
    return text.encode(rng.choice(["utf-8", "utf-8", "gbk"]))


@pytest.mark.parametrize("variations", [False, True])
def test_random_games(variations, monkeypatch):
    rng = random.Random(variations)
    texts = [b"".join(random_game(rng) for _ in range(rng.choice([1, 1, 3]))) for _ in range(900)]
    assert_same_either_way(texts, monkeypatch, variations=variations)


@pytest.mark.parametrize("name", ["go/gnugo-games.tar.gz", "inarow/connect6.tar.gz"])
def test_real_archives(name, monkeypatch):
    with tarfile.open(shared_file(name)) as archive:
        texts = [archive.extractfile(member).read() for member in archive if member.isfile()]
    assert_same_either_way(texts[::4], monkeypatch, variations=True)


def test_real_servers(monkeypatch):
    with zipfile.ZipFile(shared_file("go/parser-samples.zip")) as archive:
        texts = list(map(archive.read, archive.namelist()))
    assert_same_either_way(texts, monkeypatch, variations=True)
