"""Cutting a source into games, and mending them."""

import ast
import json
import random
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sgfmill import sgf_grammar

import sgfscan
from sgfscan.formats import sgf_collection
from sgfscan.games.problems import Skipped, status
from tests.support.reading import check_invariants, codes, moves, outline, read, read_one

NEXT = "\n(;GM[1]FF[4]SZ[9];B[ii])"
OK, FIXED, CUT, TRAILING = (), ("repaired_syntax",), ("truncated",), ("trailing_text",)
DOUBT = ("doubtful_syntax",)


@pytest.mark.parametrize(
    ("text", "played", "expected"),
    [
        # Valid, however odd.
        (r"(;SZ[9]C[see (;GM[1\]SZ[9\];B[cc\])];B[aa])", "Baa", OK),
        ("(;SZ[9]C[see\n(;GM[1\\]SZ[9\\];B[cc\\])\n];B[aa])", "Baa", OK),
        ("(;SZ[9]C[sad :-[ ];B[aa]C[(((];W[bb]C[) see B[cc];B[dd])", "Baa Wbb Bdd", OK),
        (r"(;SZ[9]C[kgs [2k\]: hi :) \\];B[aa]LB[aa:[][bb:\]])", "Baa", OK),
        ("( ; SZ [ 9 ] ; B [ aa ] ; W[\nbb\n] ;;)", "Baa Wbb", OK),
        ("(;SZ[9];B[aa]C[the header said SZ[19]N[(GM[1];W[bb])", "Baa Wbb", OK),
        ("(;SZ[];B[ss])", "Bss", OK),
        (r"(;GM[1]SZ[9];B[aa]C[x\] W[cc];W[bb])", "Baa Wbb", OK),
        ("(;SZ[9];B[aa]C[try ;W[cc];W[bb])", "Baa Wbb", OK),
        ("(;SZ[9];B[aa]C[was\n(PB[];W[bb])", "Baa Wbb", OK),
        ("(;SZ[9];B[aa]C[was\n(PB[];W[bb])\n-- \n[sent] today", "Baa Wbb", TRAILING),
        # Valid, and so read as written, though it looks like damage.
        ("(;SZ[9];B[aa]BL[30;W[bb];B[cc])", "Baa Bcc", DOUBT),
        ("(;SZ[9];C[a\\]B[aa];W[bb])", "Wbb", DOUBT),
        ("(;PB[northSZ[21];B[tt])", "B", DOUBT),
        ("(;SZ[9]PB[north\\]KM[6.5];B[aa])", "Baa", ("bad_game_info",)),
        ("(;SZ[9];B[aa]C[cu\n(;SZ[9];B[bb])", "Baa Bbb", DOUBT),
        ("(;SZ[9];B[aa]\n(;GM[1]SZ[9];W[bb]))", "Baa Wbb", DOUBT),
        # Several games in one tree.
        ("(;GM[1]SZ[9]\n(;GM[1]SZ[9];B[aa])\n(;GM[1]SZ[9];B[bb])\n)", "Baa", ("several_games",)),
        ("(;SZ[9];B[aa](;PB[x];W[bb])(;PB[y];W[cc]))", "Baa Wbb", ("several_games",)),
        # Lost delimiters.
        (";SZ[9];B[aa](;W[bb])(;W[cc]))", "Baa Wbb", FIXED),
        (";B[aa](;W[bb])(;W[cc]))", "Baa Wbb", FIXED),
        ("GM[1]SZ[9];B[aa](;W[bb])(;W[cc]))", "Baa Wbb", FIXED),
        ("(;SZ[9];B[aa](W[bb](B[dd])(B[ee]))(\nW[cc]))", "Baa Wbb Bdd", FIXED),
        ("(;SZ[9];B[aa](;W[bb]);W[cc]))", "Baa Wbb", DOUBT),
        ("(;SZ[9;B[aa];W[dd;B[ee])", "Baa Wdd Bee", DOUBT),
        # An extra parenthesis.
        ("(;SZ[9];B[aa]);W[bb];B[cc])", "Baa Wbb Bcc", DOUBT),
        ("(;SZ[9];B[aa]C[ok])C[hi];W[cc];B[dd])", "Baa Wcc Bdd", DOUBT),
        ("(;SZ[9];B[aa](;W[bb]))(;W[cc])(;W[dd]))", "Baa Wbb", DOUBT),
        ("(;SZ[9];B[aa](;W[bb]);B[cc])(;W[dd]))", "Baa Wbb Bcc", DOUBT),
        ("(;SZ[9]\n;B[aa])\n;W[bb]\n;B[cc])", "Baa Wbb Bcc", DOUBT),
        ("(;SZ[9];B[aa]\n(;W[bb]))\n(;W[cc]))", "Baa Wbb", DOUBT),
        ("(;SZ[9];B[aa]))", "Baa", TRAILING),
        # Brackets that nobody escaped.
        ("(;SZ[9];B[aa]C[a [2k]: hi (nice)\nB[3d]: ok; bye :)];W[bb])", "Baa Wbb", FIXED),
        ("(;SZ[9];B[aa]C[ha :] ok :]) fine];W[bb])", "Baa Wbb", FIXED),
        ("(;SZ[9];B[aa]C[(ha :])\nnext line];W[bb])", "Baa Wbb", FIXED),
        ("(;SZ[9];B[aa]C[(ha :])];W[bb])", "Baa Wbb", FIXED),
        ("(;SZ[9];B[aa]C[see [1] Black [2k] wins];W[bb])", "Baa Wbb", FIXED),
        ("(;SZ[9]C[sad :-[ ];B[aa]C[ha :] ok];W[bb])", "Baa Wbb", FIXED),
        ("(;SZ[9];B[aa]C[try ;W[cc];B[dd] here];W[bb])", "Baa Wbb", DOUBT),
        ("(;SZ[9];B[aa]C[a [2k]: see (;GM[1]SZ[9];B[cc]) ok];W[bb])", "Baa Wbb", DOUBT),
        ("(;SZ[9];B[aa]C[see\n(;GM[1]FF[4]SZ[9];B[cc])\n];W[bb])", "Baa Wbb", DOUBT),
        ("(;SZ[9];B[aa]C[[3k] W[cc] is better];W[bb])", "Baa Wbb", DOUBT),
        ("(;SZ[19];B[aa]C[a [3k] (;GM[1]SZ[9];B[cc]) ok];W[bb])", "Baa Wbb", DOUBT),
        ("(;SZ[9];B[aa]C[ha :] try ;W[cc] here];W[bb])", "Baa Wcc Wbb", DOUBT + FIXED),
        # Other damage.
        ("(;SZ[9];B[aa]C[c];Wbb];B[cc]C[c];[dd];B[ee])", "Baa Bcc Bee", ("bad_point",)),
        (r"(;SZ[9]\r\nPB[x]\r\n;B[aa]\r\n;W[bb])", "Baa Wbb", FIXED),
        ("(;SZ[9]C[hi] junk ;B[aa];W[bb];B[cc]KGS_X[1])", "Baa Wbb Bcc", FIXED),
        ("(;SZ[9];B[aa];w[bb];B[cc])", "Baa Wbb Bcc", DOUBT),
        ("(;SZ[9];B[aa];1W[bb];B[cc])", "Baa Bcc", DOUBT),
        ("(;SZ[9];B[aa];W bb];B[cc])", "Baa Bcc", ("bad_point",)),
        # Cut short.
        ("(;SZ[9];B[aa];W[b", "Baa", CUT),
        ("(;SZ[9];B[aa];W", "Baa", CUT),
        ("(;SZ[9];B[aa](;W[bb])(", "Baa Wbb", CUT),
        ("(;SZ[9];B[aa](;W[bb])(;W[cc]", "Baa Wbb", CUT),
        ("(;SZ[9];B[aa]C[nice mo", "Baa", CUT),
        (r"(;SZ[9];B[aa]C[see (;GM[1\]SZ[9\];B[cc\]) and", "Baa", CUT),
        # Text around the game.
        ("From: a (;-) b\n\n(;SZ[9];B[aa])\n-- \nsent (today)", "Baa", TRAILING),
        ("Subject: [go]\n;GM[1]SZ[9];B[aa](;W[bb])(;W[cc]))", "Baa Wbb", FIXED + TRAILING),
        ("(;SZ[9];B[aa])\0\0\x1a", "Baa", OK),
    ],
)
def test_one_game_and_the_next(text, played, expected):
    assert outline(text) == [(played, *expected)]
    assert outline(text + NEXT) == [(played, *expected), ("Bii",)]


@pytest.mark.parametrize("root", ["AB[aa]AW[ba]", "PB[north]"])
def test_a_cut_among_games_without_a_header(root):
    text = f"(;{root};B[bb]\n(;{root};B[ee])\n(;{root};B[hh])\n"
    assert outline(text) == [("Bbb", "truncated"), ("Bee",), ("Bhh",)]


def test_bare_games_stay_apart():
    assert outline("(;SZ[9];B[aa])(;B[bb](;W[cc])(;W[dd]))\n(;B[ee])") == [
        ("Baa",),
        ("Bbb Wcc",),
        ("Bee",),
    ]


def test_variations_of_a_game_that_lost_its_start_are_no_games():
    tail = "a];W[bb](;B[cc];W[dd])(;B[ee]))"
    assert outline(tail) == [(None, "bad_syntax")]
    assert outline(f"(;SZ[9];B[aa])\n{tail}{NEXT}") == [("Baa",), (None, "bad_syntax"), ("Bii",)]
    assert [record.game for record in read(tail + NEXT)] == [0, 1]


def test_mended_text_keeps_its_brackets():
    info = read_one("(;PB[[club]north[2k]]EV[a\\]b] c];B[aa])").info
    assert (info.black_player, info.event) == ("[club]north[2k]", "a]b] c")


def test_moves_after_the_end_make_a_game_suspect():
    assert outline("(;SZ[9];B[aa]) so ;W[bb]BL[3];B[cc])") == [("Baa", *DOUBT, *TRAILING)]


def test_a_cut_game_does_not_cost_a_valid_one_that_looks_damaged():
    odd = "\n(;GM[1]SZ[9];B[aa]C[was\n(PB[];W[bb])"
    found = outline(f"(;GM[1]SZ[9];B[cc]{odd}" * 3)
    assert found == [("Bcc", "truncated"), ("Baa Wbb",)] * 3


COMMENTS = ["", "C[plain]", r"C[a [2k\]: hi :) (ok)]", r"C[(;GM[1\]SZ[9\];B[aa\])]", "C[黑先\n;)]"]


def valid_game(rng, name):
    def line(depth):
        text = "".join(
            f";{'BW'[n % 2]}[{''.join(rng.choices('abcdefghi', k=2))}]{rng.choice(COMMENTS)}"
            for n in range(rng.randint(1, 5))
        )
        branches = rng.choice([0, 0, 2, 3]) if depth else 0
        return text + "".join(f"({line(depth - 1)})" for _ in range(branches))

    return f"(;GM[1]FF[4]SZ[9]GN[{name}]PB[north]{line(2)})".encode()


def fingerprint(record):
    return record.tree.steps.tolist(), record.tree.branches, record.info


def mutate(rng, text):
    at = rng.randrange(len(text))
    noise = rng.choice([b"(", b")", b"[", b"]", b";", b"\\", b"\xff", b"B", b"(;", b" x "])
    span = rng.choice([1, 1, 3, 20])
    return rng.choice(
        [
            text[:at],
            text[at:],
            text[:at] + text[at + span :],
            text[:at] + noise + text[at:],
            text[:at] + noise + text[at + 1 :],
        ]
    )


@pytest.mark.parametrize("seed", range(3))
def test_damage_to_one_game_leaves_the_others_unchanged(seed):
    rng = random.Random(seed)
    for _ in range(400):
        games = [valid_game(rng, name) for name in range(3)]
        expected = [fingerprint(read_one(game, variations=True)) for game in games]
        victim = rng.randrange(3)
        games[victim] = mutate(rng, games[victim])
        text = b"\n".join(games)
        found = [fingerprint(r) for r in read(text, variations=True) if not isinstance(r, Skipped)]
        for number in {0, 1, 2} - {victim}:
            assert expected[number] in found, text
        assert sum(len(steps) > 1 for steps, _, _ in found) <= 3, text


def test_a_cut_at_any_byte_keeps_the_moves_before_it():
    game = valid_game(random.Random(3), "cut")
    whole = moves(read_one(game)).split()
    lengths = []
    for end in range(game.index(b";B["), len(game)):
        cut, following = read(game[:end] + NEXT.encode())
        assert (moves(following), following.game, codes(following)) == ("Bii", 1, set())
        assert "truncated" in codes(cut)
        lengths.append(len(moves(cut).split()))
        assert moves(cut).split() == whole[: lengths[-1]]
    assert lengths == sorted(lengths)
    assert set(lengths) == set(range(len(whole) + 1))


FRAGMENTS = [
    *"()[];\\ \n黑", ":)", "(;", ";B[", ";W[cc", "B[aa]", "W[", "aa", "C[", "AB[dd", "PB[", "GM[1",
    "SZ[9", "FF[4]", "\n(;GM[1", "\n(PB[", "])",
]  # fmt: skip


def game_with_odd_comments(rng):
    def comment():
        text = "".join(rng.choices(FRAGMENTS, k=rng.randrange(6))).encode()
        name = rng.choice([b"C", b"C", b"N", b"GC"])
        return b"%s[%s]" % (name, sgf_grammar.escape_text(text)) if text else b""

    def line(depth):
        text = b""
        for _ in range(rng.randint(1, 4)):
            move = b"%c[%c%c]" % (rng.choice(b"BW"), *rng.choices(b"abcdefghi", k=2))
            text += b";" + b"".join(rng.sample([move, comment()], 2)) + rng.choice([b"", b"\n"])
        branches = rng.choice([0, 0, 1, 2]) if depth else 0
        return text + b"".join(b"(%s)" % line(depth - 1) for _ in range(branches))

    return b"(;GM[1]%sSZ[9]%s)" % (comment(), line(2))


def moves_by_sgfmill(text):
    return [
        " ".join(
            color + node[color][0].decode()
            for node in sgf_grammar.main_sequence_iter(tree)
            for color in "BW"
            if color in node
        )
        for tree in sgf_grammar.parse_sgf_collection(text)
    ]


@pytest.mark.parametrize("seed", range(3))
def test_valid_sgf_is_read_as_sgfmill_reads_it(seed):
    rng = random.Random(seed)
    for _ in range(400):
        text = rng.choice([b"", b"\n"]).join(game_with_odd_comments(rng) for _ in range(3))
        records = read(text)
        assert [moves(record) for record in records] == moves_by_sgfmill(text), text
        assert all(codes(record) <= {"doubtful_syntax", "bad_game_info"} for record in records)


@pytest.mark.parametrize("seed", range(2))
def test_a_stray_delimiter_changes_no_move_without_making_the_game_suspect(seed):
    rng = random.Random(seed)
    for _ in range(1000):
        game = valid_game(rng, "x")
        at = rng.randrange(game.index(b";B["), len(game))
        text = game[:at] + rng.choice([b"(", b")", b"[", b"]"]) + game[at:]
        first = read(text)[0]
        if not isinstance(first, Skipped) and status(first.problems) != "suspect":
            assert [moves(first)] == moves_by_sgfmill(game), text


def test_no_pattern_needs_what_debians_python_gets_wrong():
    """Possessive quantifiers and atomic groups are broken in `re` before Python 3.11.5."""
    broken = re.compile(r"(?<!\\)(?:[*+?]|\{[0-9,%d]+\})\+|\(\?>")
    # Escapes, character classes, a list of punctuation and a language's name.
    harmless = re.compile(r"\(\)\*\+|C\+\+|\\.|\[\^?\]?(?:\\.|[^\]\\])*\]")
    assert all(map(broken.search, [r"\s*+", "(?:a)++", "a?+", "a{1,64}+", "(?>a)"]))
    found = [
        (path.name, node.value)
        for path in Path(sgfscan.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Constant) and isinstance(node.value, str | bytes)
        if broken.search(harmless.sub("x", as_text(node.value)))
    ]
    assert found == []


def as_text(value):
    return value if isinstance(value, str) else value.decode("latin-1")


@settings(max_examples=600)
@given(
    st.lists(
        st.sampled_from(
            [*(bytes([b]) for b in b"()[];\\ \nB\x95"), b"(;", b"GM[1]", b"B[aa]", b"C["]
        ),
        max_size=30,
    )
)
def test_whatever_is_cut_out_parses(parts):
    check_invariants(b"".join(parts))


def test_games_do_not_depend_on_where_the_buffer_ends():
    rng = random.Random(1)
    games = [valid_game(rng, n).replace(b"PB", b"GC[%s]PB" % (b"x" * 9000)) for n in range(900)]
    games[::7] = [game[:-9] for game in games[::7]]
    text = b"\n".join(games)
    chunks = (text[at : at + 50_001] for at in range(0, len(text), 50_001))
    pieces = list(sgf_collection.cut_games("big.sgf", chunks))
    assert [piece.content.strip() for piece in pieces] == [game.strip() for game in games]
    assert json.loads(read(games[-1])[0].info.properties)["GN"] == "899"


def test_text_that_ends_like_the_start_of_a_game_is_still_text():
    rng = random.Random(1)
    parts = [
        "[",
        "]",
        "\\",
        "(",
        ")",
        ";",
        "\n(;",
        "GM[1",
        "SZ[9",
        "PB[",
        "EV[x",
        ";W[bb",
        "(;GM[1]",
    ]

    def texts():
        values = ("".join(rng.choices(parts, k=rng.randint(0, 6))).encode() for _ in range(3))
        names = rng.sample([b"C", b"N", b"GC", b"PB", b"EV"], rng.randint(0, 3))
        return b"".join(
            b"%s[%s]" % (n, sgf_grammar.escape_text(v)) for n, v in zip(names, values, strict=False)
        )

    for _ in range(3000):
        game = b"(;%sSZ[9]%s)\n" % (texts(), b"".join(b";%sB[aa]" % texts() for _ in range(3)))
        assert len(sgf_grammar.parse_sgf_collection(game * 2)) == 2
        assert [found[0] for found in outline(game * 2)] == ["Baa Baa Baa"] * 2, game
