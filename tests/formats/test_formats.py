"""Game records in formats other than SGF, and how a file's format is told."""

import json
import random
import re
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sgfscan.formats.recognition import recognise
from sgfscan.games.problems import status
from tests.support.formats import check_every_format, outline, properties, read_file
from tests.support.reading import moves, read_one
from tests.support.scans import codes, letters, rows, scan, write
from tests.support.shared import shared_file

CASES = Path(__file__).parents[1] / "cases"
SAMPLES = {
    "gib": "gib-pass.gib",
    "ngf": "ngf-handicap.ngf",
    "ugf": "ugf-handicap.ugf",
    "ogs": "ogs.json",
    "moves": "one-game-a-line.txt",
    "rif": "renjunet.rif",
}


def sample(format):
    return (CASES / SAMPLES[format]).read_bytes()


def gib(*commands, header="", size=19):
    head = rf"\[GAMEINFOMAIN=GRLT:3,GONGJE:65,LINE:{size}\]"
    return "\n".join([r"\HS", head, header, r"\HE", r"\GS", "2 1 0", *commands, r"\GE", ""])


def ngf(*lines, size=19, white="w 1D*", black="b 2K*", handicap=0, result="", count=0):
    header = ["title", size, white, black, "", handicap, 0, 6, "20200102 [ 3:04]", 5, result, count]
    return "\n".join(map(str, [*header, *lines, ""]))


def ugf(*lines, header=""):
    return "\n".join(["[Header]", "Ver=UGF3,200", header, "[Data]", *lines, ""])


def ogs(**fields):
    return json.dumps({"width": 9, "height": 9, "initial_player": "black", "komi": 6.5} | fields)


def rif(*games, top=""):
    rules = '<rules><rule id="1" name="Yamaguchi"/><rule id="2" name="Gomoku - swap2"/></rules>'
    return f"{top}<database>{rules}<games>{''.join(games)}</games></database>"


def rif_game(points, attributes='rule="1"'):
    return f"<game {attributes}><move>{points}</move></game>"


def in_every_format(size, points, black):
    """One game that Black won by resignation. A point is a row and column, or None for a pass."""
    turns = [(n, "BW"[n % 2], point) for n, point in enumerate(points)]
    capital = [chr(code) for code in range(65, 91)]
    stones = [f"STO 0 {n + 2} {n % 2 + 1} {p[1]} {p[0]}" if p else "SKI 0 0" for n, _, p in turns]
    yield gib(
        "INI 0 1 0 &4",
        *stones,
        size=size,
        header=f"\\[BUSERINFO=BID:{black},BLV:16\\]\n\\[GAMEINFOSUB=GDATE:2020- 1- 2- 3-04-05\\]",
    )
    at = [capital[p[1] + 1] + capital[p[0] + 1] if p else "AA" for p in points]
    lines = [
        f"PM{capital[(n + 1) // 26]}{capital[(n + 1) % 26]}{c}{at[n]}{at[n][::-1]}"
        for n, c, _ in turns
    ]
    yield ngf(*lines, size=size, black=f"{black}  2K*", result="Black wins by resign!")
    at = [capital[p[1]] + capital[size - 1 - p[0]] if p else "YA" for p in points]
    header = f"Size={size}\nHdcp=0,6.50\nWinner=B,C\nCoordinateType=IGS\nDate=2020/01/02,,,"
    yield ugf(
        *(f"{at[n]},{c}1,{n + 1},0" for n, c, _ in turns), header=f"{header}\nPlayerB={black},2k"
    )
    yield ogs(
        width=size,
        height=size,
        moves=[[p[1], p[0], 9] if p else [-1, -1, 9] for p in points],
        players={"black": {"id": 7, "username": black, "rank": 28.5}},
        handicap=0,
        winner=7,
        outcome="Resignation",
        start_time=1577934245,
    )


@st.composite
def games(draw):
    size = draw(st.sampled_from([5, 9, 13, 19]))
    point = st.tuples(st.integers(0, size - 1), st.integers(0, size - 1))
    return size, draw(st.lists(point | st.none(), min_size=1, max_size=40))


@settings(max_examples=60)
@given(games(), st.text("aB[]\\();黑돌", min_size=1, max_size=8), st.integers(1, 200))
def test_a_game_reads_as_it_would_in_sgf(game, black, chunk):
    size, points = game
    name = re.sub(r"[\\\]]", r"\\\g<0>", black)
    played = "".join(f";{'BW'[n % 2]}[{letters(*p) if p else ''}]" for n, p in enumerate(points))
    sgf = read_one(f"(;SZ[{size}]PB[{name}]BR[2k]KM[6.5]HA[0]RE[B+R]DT[2020-01-02]{played})")
    for content in in_every_format(size, points, black):
        (record,) = read_file(content, named=False, chunk=chunk)
        assert record.tree.steps.tolist() == sgf.tree.steps.tolist()
        assert (record.height, record.width, record.problems) == (size, size, [])
        assert (record.info.black_player, record.info.black_rank) == (black, "2k")
        for column in ("komi", "handicap", "result", "winner", "date", "year"):
            assert getattr(record.info, column) == getattr(sgf.info, column)


@pytest.mark.parametrize("format", SAMPLES)
@pytest.mark.parametrize("name", ["game", "game.txt", "game.sgf", "game.gib", "game.json"])
def test_the_content_tells_the_format(format, name):
    assert read_file(sample(format), name, named=False)[0].info.format == format


@pytest.mark.parametrize("format", SAMPLES)
def test_a_file_saved_again_reads_the_same(format):
    def essence(content):
        records = read_file(content, named=False)
        return [(moves(r), replace(r.info, encoding=None), r.problems) for r in records]

    text = sample(format).decode("cp932").replace("\r\n", "\n").rstrip("\0")
    for content in (
        text.encode("utf-8-sig"),
        text.replace("\n", "\r").encode("utf-16"),
        text.replace("\n", " \r\n").rstrip(),
        f"\n\n{text}\n\n\x1a",
    ):
        assert essence(content) == essence(sample(format))


@pytest.mark.parametrize("format", ["gib", "ngf", "ugf", "ogs", "moves"])
def test_files_joined_end_to_end_lose_no_game(format):
    assert outline(sample(format) * 3, chunk=7) == outline(sample(format)) * 3


@pytest.mark.parametrize(
    "content",
    [
        "# Notes\n\nA game looks like (;GM[1];B[aa]), or\n\n1\t;B[qd];W[dp]\n\nin the dumps.",
        "[Header]\nName=settings\n[Data]\nsize=3\n",
        '<?xml version="1.0"?><database><table name="users"/></database>',
        '{"moves": ["e4", "e5"], "black_player_id": 3}',
        '{"properties": {"goBoard": {"type": "array"}}}',
        "source,move_number,row,column\na.sgf,1,2,2\na.sgf,2,1,0\n",
        "a,b,c\n0,1,0\n1,0,0\n0,0,1\n",
        "0\n1\n2\n1\n",
        "[[0, 1], [1, 2], [2, 0]]",
        "12,7,3\n5,40,2\n0,1,33\n",
        "1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n11\n12\n13\n",
        "",
    ],
)
def test_other_files_in_a_folder_are_passed_over(content):
    assert read_file(content, "notes.txt", named=False) == []


@pytest.mark.parametrize(
    ("name", "content", "title"),
    [
        ("a.go", "EVENT club\nBOARDSIZE 19\nB 1 Q16\nW 2 D4\n", "Ishi"),
        ("a.ugz", "PP\0\0-lh5-", "UGZ"),
        ("a.ugf", ugf("xxxx", header="Crypt=1,CRYPT_UGF_FILE"), "enciphered UGF"),
        ("a.lib", b"\xffRenLib\xff\x03\x00", "RenLib"),
    ],
)
def test_a_format_that_is_not_read_is_named(name, content, title):
    (skipped,) = read_file(content, name, named=False)
    assert skipped.problem.code == "unsupported_game"
    assert title in skipped.problem.message


def test_a_program_in_go_is_no_ishi_record():
    assert recognise("main.go", b"package main\n", named=False) is None


@pytest.mark.parametrize("name", ["a.gib", "a.ngf", "a.ugf", "a.rif"])
@pytest.mark.parametrize("content", ["", "<html>Not found</html>"])
def test_a_record_that_holds_no_game_is_an_error(name, content):
    assert outline(content, name, named=False) == [(None, "no_game")]


B_AA, W_BB = "STO 0 2 1 0 0", "STO 0 3 2 1 1"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (gib(B_AA, "WIT 0 3 1", W_BB), ("Baa", "uncertain")),
        (gib(B_AA, "NEW 0 3", W_BB), ("Baa Wbb", "uncertain")),
        (gib(B_AA, "STO 0 3 2 19 19"), ("Baa W", "bad_point")),
        (gib(B_AA) + f"\\RS\n{W_BB}\n\\RE\n", ("Baa",)),
        (gib(B_AA, "STO 0 3 2 1 15")[: -len("5\n\\GE\n")], ("Baa", "truncated")),
        (gib("INI 0 1 2 &4", "SKI 0 2"), ("W",)),
        (gib("INI 0 1 2 &4", W_BB, size=9), ("Wbb", "missing_handicap")),
        (gib(B_AA, size=99), (None, "bad_size")),
        (ngf("PMABBBBBB", "PMACW??", "PMADBCCCC"), ("Baa W Bbb", "bad_point")),
        (ngf("PMABBBBBB", "PMACW"), ("Baa", "truncated")),
        (ngf("PMABBBBBB", count=3), ("Baa", "truncated")),
        (ngf("PMABBBBBB", count=2), ("Baa",)),
        (ugf("AB,B1,1,0", "[Figure]", "CC,W1,2,0"), ("Bab",)),
        (ugf("AB,B1,1,0", "ZZ,W1,2,0", "TT,B1,3,0"), ("Bab W B", "bad_point")),
        (ugf("AB,B1,1,0", "CC,B1,3,0"), ("Bab Bcc", "uncertain")),
        (ugf("AB,B1,1,0", "YZ,MK,2,0"), ("Bab W",)),
        (ugf("AB,B1,1,0", "CC,W"), ("Bab", "truncated")),
        (
            ogs(moves=[[0, 0], [1, 1], [2, 2]], handicap=2, free_handicap_placement=True),
            ("Baa Bbb Wcc",),
        ),
        (ogs(moves=[[0, 0], [9, 1], None]), ("Baa W B", "bad_point")),
        (ogs(moves=[[0.0, 1.0]], width=9.0), ("Bab",)),
        (ogs(moves="ab..cc"), ("Bab W Bcc",)),
        (ogs(moves=[[0, 0], [1, 1, 0, 1, {"edited": True}]]), ("Baa", "uncertain")),
        (ogs(moves=[], original_sgf="(;SZ[9];W[cc])"), ("Wcc",)),
        (ogs(moves=[[0, 0]], width=0), (None, "bad_size")),
        ("7\t;B[aa];W[];B[c", ("Baa W", "truncated")),
    ],
    ids=lambda value: "" if isinstance(value, str) else " ".join(map(str, value)),
)
def test_moves(content, expected):
    assert outline(content) == [expected]


def test_a_gib_undo_makes_the_game_suspect():
    (record,) = read_file(gib(B_AA, "WIT 0 3 1"))
    assert status(record.problems) == "suspect"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (gib(header=r"\[WUSERINFO=WID:a, b ,WLV:18\]"), {"PW": "a, b", "WR": "1d"}),
        (gib(header=r"\[WUSERINFO=WID:a,WLV:35\]"), {"WR": "9p"}),
        (gib(header=r"\[GAMEWHITENAME=a (b) (3K)\]"), {"PW": "a (b)", "WR": "3K"}),
        (gib().replace("GRLT:3", "GRLT:1,ZIPSU:125"), {"RE": "W+12.5"}),
        (gib().replace("GRLT:3", "GRLT:255"), {"RE": None}),
        (ngf(white="Lee Sedol  9DP", black="No Rank"), {"PW": "Lee Sedol", "PB": "No Rank"}),
        (ngf(result="White loses on time"), {"RE": "B+T", "KM": "6.5", "TM": "300"}),
        (ngf(result="Black wins by 34win >> White(58):Black(92)"), {"RE": "B+34"}),
        (ngf(result="Progressing!", handicap=2), {"RE": None, "KM": "6"}),
        (ugf(header="Hdcp=0,6,5\nWinner=W,2.50"), {"KM": "6.5", "RE": "W+2.5"}),
        (ugf(header="Title=45th,Meijin,Game 1\nWinner=D,"), {"EV": "Meijin", "RE": "0"}),
        (ogs(moves=[], winner=2, white_player_id=2, outcome="3.5 points"), {"RE": "W+3.5"}),
        (ogs(moves=[], players={"white": {"rank": 30.2}}, rules="aga"), {"WR": "1d", "RU": "AGA"}),
    ],
    ids=lambda value: "" if isinstance(value, str) else str(value),
)
def test_game_info(content, expected):
    (record,) = read_file(content, "a.ngf")
    assert {name: properties(record).get(name) for name in expected} == expected
    assert record.problems == []


def test_the_client_of_a_gib_tells_its_encoding():
    for client, name, encoding in (("Korea", "가나", "cp949"), ("China", "啊表", "gbk")):
        header = f"\\[GIBOKIND={client}\\]\n\\[BUSERINFO=BID:{name}\\]"
        (record,) = read_file(gib(header=header).encode(encoding))
        assert (record.info.black_player, record.problems) == (name, [])


def test_a_second_byte_that_is_a_backslash_is_part_of_the_name():
    (record,) = read_file(ugf(header="PlayerB=山田十,3d").encode("cp932"))
    assert record.info.black_player == "山田十"


def test_mail_addresses_stay_out():
    header = "PlayerB=a,3d,,a@example.org\nPlayerW=b,b@example.org\nWriter=c <c@example.org>"
    (record,) = read_file(ugf(header=header))
    assert (record.info.black_player, record.info.white_player) == ("a", "b")
    assert "example" not in repr(record)


def test_the_older_ngf_does_not_guess_who_is_black():
    header = ["cup", "one 1D", "two 2D", "", "", "2006-9-5", "9", "0", "0", "6", "1"]
    lines = [f"GI{line}" for line in header] + ["PMABBBBBB", "GI1", "IDB[1] 黑中盘胜[EndTxt]"]
    (record,) = read_file("\n".join(lines), named=False)
    info = record.info
    assert (moves(record), info.winner, info.date, info.komi) == ("Baa", 1, "2006-09-05", 6.5)
    assert (info.black_player, properties(record)["GC"]) == (None, "one 1D - two 2D")


def test_ids_and_bad_lines_in_dumps():
    api = json.dumps({"id": 5, "gamedata": json.loads(ogs(moves=[[0, 1]]))})
    content = "\n".join([ogs(moves=[], game_id=4), '{"moves": [[', api])
    assert outline(content) == [("",), (None, "bad_syntax"), ("Bab",)]
    assert [r.info.board_id for r in read_file(content)[::2]] == ["4", "5"]
    content = 'id,moves\n007\t;B[aa]\n?? ??\n8,";B[bb];W[cc]"\n'
    assert outline(content) == [("Baa",), (None, "bad_syntax"), ("Bbb Wcc",)]
    assert [r.info.board_id for r in read_file(content)[::2]] == ["007", "8"]


def test_renjunet_joins_by_id_in_any_order():
    game = rif_game("a1 o15 i8", 'id="9" rule="2" black="3" tournament="4" bresult="0.5"')
    after = '<player id="3" name="A &amp; B" surname="C"/>'
    after += '<tournament id="4" name="Cup" start="2001-02-03"/>'
    (record,) = read_file(rif(game).replace("</database>", after + "</database>"), chunk=5)
    info = record.info
    assert (moves(record), record.rules.name) == ("Bao Woa Bih", "standard")
    assert (info.black_player, info.event, info.date) == ("A & B C", "Cup", "2001-02-03")
    assert (info.winner, info.board_id, record.problems) == (0, "9", [])


def test_a_bad_renjunet_game_costs_no_other():
    good, hidden = rif_game("a15"), f"<!-- {rif_game('b2')} -->"
    content = rif(good, hidden, rif_game("<b>"), rif_game("z9", 'rule="7"'), good)
    expected = [("Baa",), (None, "bad_syntax"), ("B", "bad_point", "rules_assumed"), ("Baa",)]
    assert outline(content) == expected
    assert outline(rif(good, good).removesuffix("</games></database>"))[2] == (None, "unreadable")


def test_xml_entities_are_refused():
    top = '<!DOCTYPE database [<!ENTITY first "h8">]>'
    (skipped,) = read_file(rif(rif_game("&first;"), top=top))
    assert "entities" in skipped.problem.message


@pytest.mark.parametrize(
    ("start", "filler"),
    [("\\HS\n", "x"), ("1\t;B[aa]\n2\t", ";B[aa]"), ('[{"goBoard": [', " "), (rif()[:-19], " ")],
)
def test_a_record_without_end_is_too_large(start, filler):
    content = start + filler * (18_000_000 // len(filler))
    assert outline(content, chunk=1 << 20)[-1] == (None, "too_large")


def test_real_files_replay_cleanly():
    """The counts are those of stones in the files' own headers, plus their passes."""
    path = shared_file("go/other-formats.zip")
    with zipfile.ZipFile(path) as archive:
        names = [
            name for name in archive.namelist() if name[-4:] in (".gib", ".ngf", ".ugf", ".ugi")
        ]
        tables = scan([write(Path(name).name, archive.read(name)) for name in names])
    counts = dict(rows(tables["games"], "source", "move_count"))
    assert len(counts) == 11
    assert [counts[name] for name in ("tygem_19x19.gib", "3handicap.gib", "even.ngf")] == [
        289 + 4,
        252,
        333,
    ]
    assert rows(tables["problems"], "source") == ["gb2312.ngf"] * 2
    assert sorted(codes(tables)) == ["bad_game_info", "encoding_guessed"]
    assert "@" not in "".join(rows(tables["games"], "properties"))


def test_damage_never_crashes_a_reader():
    chance = random.Random(0)
    seeds = [sample(format) for format in SAMPLES]
    seeds += [b'id,goBoard\n1,"[[0,1],[2,0]]"\n', b",0,1\n0,1,2\n1,0,0\n\n1 2\n", b"[[[0]],[[1]]]"]
    for content in map(bytearray, seeds * 12):
        for _ in range(chance.randint(1, 4)):
            at, other = chance.randrange(len(content) + 1), chance.choice(seeds)
            start = chance.randrange(len(other))
            content[at : at + chance.choice([0, 1, 9, 999])] = other[start:][
                : chance.choice([0, 1, 9])
            ]
        check_every_format(bytes(content))
