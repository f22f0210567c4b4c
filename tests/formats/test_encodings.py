import pytest

from tests.support.reading import codes, moves, read, read_one

MOVES = ";B[aa];W[bb])"
HEADERS = {
    "gb18030": [
        "EV[全国围棋个人赛]PB[黑方选手]",
        "PB[北方]BR[九段]PW[南方]RE[白中盘胜]",
        "PB[东山]PW[西湖]",
    ],
    "cp932": ["EV[全国囲碁大会]PB[ひがし]", "PB[東山]BR[九段]RE[黒中押し勝ち]", "PB[北山]PW[南川]"],
    "cp949": [
        "EV[전국 바둑 대회]PB[동쪽]",
        "PB[북쪽]BR[9단]RE[흑 불계승]",
        "EV[바둑 대회]PB[동쪽 선수]PW[서쪽 선수]",
    ],
    "cp950": ["EV[全國圍棋個人賽]PB[黑方選手]", "PB[東山]BR[九段]RE[白中盤勝]", "PB[東山]PW[西湖]"],
    "euc_jp": ["EV[全国囲碁大会]PB[ひがし]RE[黒中押し勝ち]"],
    "cp1250": ["EV[Ćwiczenia dla początkujących]PB[Żółw]C[Białe muszą uciekać, jeśli mogą.]"],
    "cp1251": ["EV[Первенство города]PB[Север]"],
    "koi8-u": ["EV[Первенство города]PB[Север]"],
    "cp1252": ["PB[Süd]", "EV[Tournoi d'été]PB[Façade]PW[Västerås]"],
}
EXAMPLES = [(encoding, header) for encoding, headers in HEADERS.items() for header in headers]


def same_reading(record, header):
    return (record.info.properties, moves(record)) == (
        read_one(f"(;{header}{MOVES}").info.properties,
        "Baa Wbb",
    )


@pytest.mark.parametrize(("encoding", "header"), EXAMPLES)
def test_guessed_declared_or_chosen_the_text_is_the_same(encoding, header):
    guessed = read_one(f"(;{header}{MOVES}".encode(encoding))
    assert (guessed.info.encoding, codes(guessed)) == (encoding, {"encoding_guessed"})
    chosen = read_one(f"(;{header}{MOVES}".encode(encoding), encoding=encoding)
    declared = read_one(f"(;{header}CA[{encoding}]{MOVES}".encode(encoding))
    assert same_reading(guessed, header)
    assert same_reading(chosen, header)
    assert same_reading(declared, f"{header}CA[{encoding}]")
    assert codes(chosen) == codes(declared) == set()


def test_each_game_of_a_collection_has_its_own_encoding():
    games = [f"(;{header}{MOVES}\n".encode(encoding) for encoding, header in EXAMPLES]
    records = read(b"\xef\xbb\xbf(;B[aa])" + b"".join(games))
    assert [record.info.encoding for record in records[1:]] == [
        encoding for encoding, _ in EXAMPLES
    ]


@pytest.mark.parametrize("names", [("王东山", "李西湖"), ("陈北海", "常南天"), ("马小川", "周天")])
def test_chinese_names_beside_ranks_in_chinese(names):
    text = f"(;PB[{names[0]}]BR[九段]PW[{names[1]}]WR[九段]{MOVES}"
    info = read_one(text.encode("gbk")).info
    assert (info.black_player, info.white_player) == names


def test_the_order_of_evidence():
    text = "(;CA[ISO-8859-1]PB[é])"
    assert read_one(text.encode("utf-8-sig"), encoding="cp1251").info.black_player == "é"
    assert read_one(text.encode("utf-16"), encoding="cp1251").info.black_player == "é"
    assert read_one(text.encode("latin-1"), encoding="cp1251").info.black_player == "й"
    assert read_one(text.encode("latin-1")).info.black_player == "é"
    assert read_one(text.encode("utf-16-le")).info.black_player == "é"


@pytest.mark.parametrize(
    "label", ["gb2312", "Shift_JIS", "ISO-8859-1", "UTF-16", "rot13", "unicode_escape"]
)
def test_a_stale_or_useless_label_does_not_garble_utf8(label):
    assert read_one(f"(;CA[{label}]PB[黑方选手]{MOVES}").info.black_player == "黑方选手"


@pytest.mark.parametrize("name", ["é", "Süd", "çàb et là", "Иван", "ад", "αβ", "½°", "( ͡° ͜ʖ ͡°)"])
def test_utf8_that_happens_to_be_gbk(name):
    record = read_one(f"(;PB[{name}]{MOVES}")
    assert (record.info.black_player, codes(record)) == (name, set())


def test_a_utf8_label_on_legacy_bytes_is_not_believed():
    record = read_one(f"(;CA[UTF-8]PB[黑方选手]{MOVES}".encode("gbk"))
    assert (record.info.black_player, codes(record)) == ("黑方选手", {"encoding_guessed"})


@pytest.mark.parametrize(("encoding", "header"), EXAMPLES)
def test_a_latin_1_label_is_believed_only_of_western_text(encoding, header):
    header += "CA[ISO-8859-1]"
    record = read_one(f"(;{header}{MOVES}".encode(encoding))
    assert same_reading(record, header)
    assert codes(record) == (set() if encoding == "cp1252" else {"encoding_guessed"})


@pytest.mark.parametrize("name", ["Þórður", "CONCEIÇÃO", "°°°°°°", "»»é««", "Määttä", "½–½"])
def test_western_text_full_of_accents_keeps_its_label(name):
    record = read_one(f"(;CA[windows-1252]PB[{name}]{MOVES}".encode("cp1252"))
    assert (record.info.black_player, codes(record)) == (name, set())


def test_a_long_game_is_guessed_from_its_text_wherever_that_stands():
    record = read_one(f"(;C[{'x' * 50_000}]EV[全国围棋个人赛]PB[黑方选手]{MOVES}".encode("gbk"))
    assert record.info.black_player == "黑方选手"


def awkward(encoding, second_byte):
    pairs = (bytes([lead]) + second_byte for lead in range(0x89, 0xFD))
    return [
        pair
        for pair in pairs
        if len(pair.decode(encoding, "replace")) == 1
        and "\ufffd" not in pair.decode(encoding, "replace")
    ]


@pytest.mark.parametrize("escaped", [False, True])
@pytest.mark.parametrize("second_byte", [b"\\", b"]", b"["])
@pytest.mark.parametrize(
    ("label", "encoding"), [("Shift_JIS", "cp932"), ("GBK", "gbk"), ("Big5", "cp950")]
)
def test_a_second_byte_that_looks_like_syntax(label, encoding, second_byte, escaped):
    for pair in awkward(encoding, second_byte)[::7]:
        written = pair[:1] + b"\\" * (escaped and second_byte != b"[") + pair[1:]
        character = pair.decode("gb18030" if encoding == "gbk" else encoding)
        game = b"(;CA[%s]PB[%s]PW[%s%sx];B[aa]C[a%s];W[bb]C[%s])" % (label.encode(), *[written] * 5)
        first, second = read(game + b"\n" + game)
        for record in (first, second):
            assert (record.info.black_player, record.info.white_player) == (
                character,
                character * 2 + "x",
            )
            assert (moves(record), codes(record)) == ("Baa Wbb", set())


@pytest.mark.parametrize("label", ["GBK", "Shift_JIS", "Big5", "EUC-KR", "UTF-8", "none"])
def test_a_name_cut_inside_a_character_costs_no_move(label):
    record = read_one(b"(;CA[%s]PW[north\xe0]PB[south\xe0];B[aa]C[\xe0];W[bb])" % label.encode())
    assert moves(record) == "Baa Wbb"
    assert (record.info.white_player[:5], record.info.black_player[:5]) == ("north", "south")


def test_damaged_utf8_stays_utf8_even_if_it_decodes_as_gbk():
    content = b"(;PB[\xe9\xbb\x91\xe6\x96\xb9\xe6]PW[\xe7\x99\xbd\xe6\x96\xb9];B[aa];W[bb])"
    assert "]PW" not in content.decode("gbk")
    record = read_one(content)
    assert (record.info.black_player, record.info.white_player) == ("黑方\ufffd", "白方")
    assert (record.info.encoding, codes(record)) == ("utf-8", {"damaged_text"})
