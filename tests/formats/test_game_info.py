import json

import pytest

from sgfscan.formats.results import read_ending
from sgfscan.games.signature import signature
from tests.support.reading import codes, outline, read_one
from tests.support.scans import letters

FOX = "AP[GNU Go:3.8]AP[foxwq]"
OLD_FOX = "AP[GNU Go:3.8]TM[60]TC[3]TT[30]"
READABLE = {
    ("BR", "black_rank"): {
        "3k": "3k", "2k?": "2k", "12 kyu": "12k", "6d ama": "6d", "9p, Meijin": "9p", "3段": "3d",
        "18级": "18k", "P9段": "9p", "P3": "3p", "5D*": "5d", "1 dan": "1d", "九段": "9d",
        "初段": "1d", "十二級": "12k", "７ｋ": "7k", "9단": "9d", "4 dan pro": "4p",
        "职业二段": "2p",
        "Meijin, 9p": "9p", "14.5k": "14k", "3-dan": "3d", "NR": None, "?": None, "": None,
        "4DP": "4p", "8단P": "8p", "3段P": "3p", "2단*": "2d", "9-dan": "9d", "11k+": "11k",
        "Kisei 9p": "9p", "2k (1850)": "2k", "九段 十段": "9d", "10段": "10d", "7d (pro)": "7p",
        "Kisei": None, "insei": None, "十段": None, "25th Honinbo": None, "二十五世本因坊": None,
        "1524": None, "1524?": None, "Elo 2100": None, "9p & 5p": None, "3d/2k": None,
        "9p, 9p": None, "九段・三段": None, "5&3d": None, "1st dan": "1d", "2nd kyu": "2k",
    },
    ("DT", "date"): {
        "1996-05-06": "1996-05-06", "1996-05-06,07,08": "1996-05-06", "1996-05,06": "1996-05",
        "1996-12-27,1997-01-03": "1996-12-27", "1996-12-27..29": "1996-12-27", "1996": "1996",
        "1996-1997": "1996", "2020.1.2": "2020-01-02", "2020/01/02 03:04:05 UT": "2020-01-02",
        "2020-01-02T03\\:04": "2020-01-02", "2020年1月2日": "2020-01-02", "2020年11月": "2020-11",
        "2020년 1월 2일": "2020-01-02", "20200102": "2020-01-02", "25.12.2003": "2003-12-25",
        "12/25/2003": "2003-12-25", "August 3, 2002": "2002-08-03", "3rd Aug 2002": "2002-08-03",
        "May 2002": "2002-05", "1846-00-00": "1846", "c. 1750": "1750", "????-??-??": None,
        "2003年十月五日": "2003-10-05", "二〇〇四年五月二十三日": "2004-05-23",
        "14/15 March 1988": "1988-03-14", "8 and 9 June 1975": "1975-06-08",
        "8th & 9th June 1975": "1975-06-08", "March 14/15, 1988": "1988-03-14",
        "8, 9 and 10 June 1975": "1975-06-08", "14–15 March 1988": "1988-03-14",
        "14-15.3.1988": "1988-03-14", "14./15.03.1988": "1988-03-14",
        "31 March - 1 April 1988": "1988-03-31", "March 31 - April 1, 1988": "1988-03-31",
        "1988年3月14、15日": "1988-03-14", "昭和42年6月8日": "1967-06-08",
        "平成元年11月2日": "1989-11-02", "令和二年一月廿日": "2020-01-20", "明治40年": "1907",
        "昭和四十二年六月八日": "1967-06-08", "S42.6.8": "1967-06-08", "Heisei 7": "1995",
        "昭和42(1967)年6月8日": "1967-06-08", "民國75年3月4日": "1986-03-04",
        "1967年(昭和42年)6月8日": "1967-06-08", "R1 2019-03-04": "2019-03-04",
        "Sat 14 and Sun 15 March 1988": "1988-03-14", "3/14-15/1988": "1988-03-14",
        "弘化3年": "1846", "弘化3年7月21日 (1846-09-11)": "1846-09-11",
    },
    ("RE", "winner"): {
        "B+R": 1, "W+0.5": 2, "b+": 1, "W + Time": 2, "0": 0, "Draw": 0, "Jigo": 0, "Void": None,
        "?": None, "Black wins by resignation": 1, "White won": 2, "Black resigns": 2,
        "White lost on time": 1, "黑中盘胜": 1, "白胜3又3/4子": 2, "黑超时负": 2, "和棋": 0,
        "257手完, 黒中押し勝ち": 1, "白半目勝ち": 2, "持碁": 0, "백 불계승": 2,
        "Black resigns, White wins": 2, "黑方认输，白胜": 2, "Black resigned, north wins": 2,
        "Tiebreak: W+R": 2, "黑胜负未定": None, "Progressing!": None, "백 시간패": 1,
        "White wins by  resign!": 2, "Black wins by 34win >> White(58):Black(92)": 1,
        "黒4.5目勝ち!": 1, "211수 흑 불계승": 1, "白時間切れ負け": 1, "White loses on time": 1,
    },
    ("KM", "komi"): {
        "6.5": 6.5, "6,5": 6.5, "-3": -3, "0": 0, ".5": 0.5, "100": 100, "6目半": 6.5,
        "4 1/2": 4.5, "6½": 6.5, "1/2": 0.5, "-4 1/2": -4.5, "黑贴7.5目": 7.5, "6.5 points": 6.5,
        "黑贴3又3/4子": 7.5, "3.75子": 7.5, "コミ五目半": 5.5, "덤 6집반": 6.5, "半目": 0.5,
        "Reverse, 15p": -15, "逆コミ5目": -5, "5 (reverse)": -5, "none": 0, "なし": 0, "?": None,
        "125": 125, "6 and a half": 6.5, "six and a half": 6.5, "five points": 5,
    },
    ("PB", "black_player"): {
        "north\u3164\u200b": "north", "\ufeffno\u200drth \u200e": "north", "\u3164": None,
        "👩\u200d🔬": "👩\u200d🔬",
    },
    ("TE", "event"): {"cup": "cup", "1": None},
    ("RD", "date"): {"2020-03-14": "2020-03-14", "3": None},
    ("KO", "komi"): {"6.5": 6.5, "": None},
    ("HD", "handicap"): {"0": 0},
    ("HA", "handicap"): {"0": 0, "1": 1, " 0 ": 0, "": None},
}  # fmt: skip


@pytest.mark.parametrize(
    ("name", "column", "written", "value"),
    [
        (*key, written, value)
        for key, values in READABLE.items()
        for written, value in values.items()
    ],
)
def test_spellings(name, column, written, value):
    record = read_one(f"(;{name}[{written}])")
    assert (getattr(record.info, column), codes(record)) == (value, set())


@pytest.mark.parametrize(
    ("name", "column", "written", "value"),
    [
        ("BR", "black_rank", "15d", None),
        ("KM", "komi", "650", None),
        ("KM", "komi", "41/2", None),
        ("BR", "black_rank", "3 days", None),
        ("BR", "black_rank", "5", None),
        ("DT", "date", "01/02/2003", "2003"),
        ("DT", "date", "01/02/03", None),
        ("DT", "date", "弘化3年7月21日", "1846"),
        ("DT", "date", "10 11 2003", "2003"),
        ("DT", "date", "30 Dec - 2 Jan 2000", None),
        ("KM", "komi", "380", None),
        ("DT", "date", "2003-02-30", None),
        ("RE", "winner", "north won", None),
        ("KM", "komi", "nan", None),
        ("HA", "handicap", "even game", None),
    ],
)
def test_what_cannot_be_read_is_flagged_and_kept_as_written(name, column, written, value):
    record = read_one(f"(;{name}[{written}])")
    assert (getattr(record.info, column), codes(record)) == (value, {"bad_game_info"})
    assert json.loads(record.info.properties) == {name: written}


@pytest.mark.parametrize(
    ("properties", "komi", "server"),
    [
        (f"{FOX}KM[450]RU[Japanese]", 4.5, "fox"),
        (f"{FOX}KM[750]RU[Chinese]", 7.5, "fox"),
        (f"{FOX}KM[375]RU[Chinese]", 7.5, "fox"),
        (f"{FOX}KM[350]RU[Chinese]", 7, "fox"),
        (f"{FOX}KM[350]RU[Japanese]", 7, "fox"),
        ("AP[KataGo]KM[125]", 125, None),
        ("PC[PANDA-NET]KO[5.5]KM[6.5]", 6.5, "igs"),
        (f"{FOX}KM[50]RU[Japanese]", 0.5, "fox"),
        (f"{FOX}KM[6.5]", 6.5, "fox"),
        (f"{OLD_FOX}KM[650]", 6.5, "fox"),
        ("AP[GNU Go:3.8]KM[375]RU[Chinese]", 7.5, None),
        ("PC[The KGS Go Server at http://www.gokgs.com/]KM[100.00]", 100, "kgs"),
        ("PC[OGS: https://online-go.com/game/1]KM[150]", 150, "ogs"),
        ("US[Brought to you by IGS PANDANET]KM[0.500000]", 0.5, "igs"),
        ("PC[Tygem Baduk]KM[6.5]", 6.5, "tygem"),
        ("PC[Konigsberg]KM[3.75]RU[Chinese]", 7.5, None),
    ],
)
def test_komi_and_server(properties, komi, server):
    info = read_one(f"(;{properties})").info
    assert (info.komi, info.server) == (komi, server)


def test_info_comes_from_any_main_line_node_unescaped():
    info = read_one(
        "(;PB[]AP[a]AP[b];PB[no\\\nrth\n\\]]C[x];B[aa](;W[bb]RE[W+R])(;W[cc]PW[other]))"
    ).info
    assert (info.black_player, info.white_player, info.winner) == ("north ]", None, 2)
    assert json.loads(info.properties) == {"PB": ["", "north ]"], "AP": ["a", "b"], "RE": "W+R"}


def test_endless_repeats_give_few_problems():
    repeats = "".join(f"DT[x{n}]PB[{n}]" for n in range(5000))
    record = read_one(f"(;{repeats})")
    assert (record.info.black_player, len(record.problems)) == ("0", 21)


def test_repeated_properties():
    assert outline("(;KM[6.5]KM[6,5]SZ[9]SZ[9])") == [("",)]
    record = read_one("(;KM[6.5]KM[7.5])")
    assert (record.info.komi, codes(record)) == (6.5, {"bad_game_info"})
    assert outline("(;SZ[9]SZ[19])") == [(None, "bad_size")]


@pytest.mark.parametrize(
    ("nodes", "missing"),
    [
        ("AB[cc][gg];W[ee]", False),
        (";AB[cc][gg];W[ee]", False),
        (";B[cc];W[];B[gg];W[ee]", False),
        (";B[cc];W[ee];B[gg]", True),
        (";W[ee];B[cc]", True),
    ],
)
def test_missing_handicap(nodes, missing):
    assert ("missing_handicap" in codes(read_one(f"(;SZ[9]HA[2]{nodes})"))) == missing


def test_signature_is_the_same_under_symmetry_and_spelling():
    def game(turn, head="(;SZ[9]"):
        a, b, c, d = (letters(*turn(*cell)) for cell in [(2, 2), (6, 5), (0, 3), (4, 7)])
        return signature(read_one(f"{head}AB[{a}][{b}];W[{c}];B[];W[{d}])"))

    mirrors = [lambda r, c, v=v, h=h: (abs(v - r), abs(h - c)) for v in (0, 8) for h in (0, 8)]
    turns = mirrors + [lambda r, c, mirror=mirror: mirror(c, r) for mirror in mirrors]
    assert len({game(turn) for turn in turns} | {game(turns[0], "(;PB[x]SZ[9];C[y];")}) == 1


def test_signature_tells_games_apart():
    texts = [
        "SZ[9]", "SZ[13]", "SZ[9];B[aa]", "SZ[9];W[aa]", "SZ[9]AB[aa]", "SZ[9];B[]",
        "SZ[9];B[aa];B[ab]", "SZ[9];B[ab];B[aa]", "SZ[9:8];B[ab]", "SZ[9:8];B[ba]",
    ]  # fmt: skip
    assert len({signature(read_one(f"(;{text})")) for text in texts}) == len(texts)


ENDINGS = {
    ("resignation", None): ["B+R", "w+resign", "Black resigns. W 3.5 B 8", "黑中盘胜", "흑불계승"],
    ("time", None): ["B+T", "W+Time Over", "黑超时负", "White loses on time"],
    ("forfeit", None): ["W+F", "B+Forfeit", "B+Illegal", "黒不戦勝ち"],
    ("draw", None): ["0", "Jigo", "draw", "持碁"],
    ("void", None): ["Void", "No result", "無勝負"],
    ("unfinished", None): ["Unfinished", "has adjourned.", "打ち掛け"],
    ("score", 0.5): ["B+0.50", "W+.5", "白半目勝ち", "흑 반집승", "黑胜1/4子", "B+0.25", "W+½"],
    ("score", 3.5): ["W+3,5", "黒三目半勝ち", "黑胜1又3/4子", "White wins by 3.5", "백 3집반승"],
    ("score", 34): ["B+34", "257手完, 黒34目勝ち", "Black wins by 34 points", "白胜17子"],
    (None, None): ["", "?", "B+", "W+0.0", "White won", "north won on time"],
}  # fmt: skip


@pytest.mark.parametrize(
    ("written", "ending"), [(text, ending) for ending, texts in ENDINGS.items() for text in texts]
)
def test_endings(written, ending):
    info = read_one(f"(;RE[{written}])").info
    assert read_ending(info.result, info.winner) == ending


@pytest.mark.parametrize(
    ("written", "rank"),
    [("9d", "9p"), ("九段", "9p"), ("6d ama", "6d"), ("5a", "5d"), ("业余6段", "6d"), ("2k", "2k"),
     ("7d (amateur)", "7d"), ("8d, Yamabe", "8p")],
)  # fmt: skip
def test_professional_ranks(written, rank):
    assert read_one(f"(;BR[{written}])", professional=True).info.black_rank == rank


def test_a_servers_first_of_january_1970_is_no_date():
    record = read_one(f"(;{FOX}DT[1970-01-01])")
    assert (record.info.date, record.info.year, codes(record)) == (None, None, {"bad_game_info"})
    assert read_one("(;DT[1970-01-01])").info.year == 1970
