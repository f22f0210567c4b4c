"""Other people's records, against outside judges."""

import subprocess
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import py7zr
import pytest
from sgfmill import boards, sgf

import sgfscan
from sgfscan.games.points import point_label
from tests.support.scans import rows, scan
from tests.support.shared import DATA, shared_file


@pytest.fixture(scope="module")
def expected():
    return pd.read_csv(shared_file("go/fox-pro-expected.csv"), index_col="member")


@pytest.fixture(scope="module")
def fox_sample(expected, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fox")
    with py7zr.SevenZipFile(shared_file("go/fox-pro.7z")) as archive:
        archive.extract(folder, list(expected.index))
    return folder


@pytest.fixture(params=["own", "fox"])
def games(request):
    folder = DATA / "gnugo" if request.param == "own" else request.getfixturevalue("fox_sample")
    found = scan(folder, tables="games")["games"]
    return [Path(source) for source in found["source"][found["status"] != "suspect"]][:80]


def test_all_expected_fox_rows(expected, fox_sample):
    tables = scan(fox_sample)
    games, positions, groups, ataris = (
        tables[n] for n in ("games", "positions", "groups", "ataris")
    )
    in_atari = positions["black_groups_in_atari"] + positions["white_groups_in_atari"] > 0
    columns = {
        "move_count": (games, games["move_count"]),
        "position_count": (games, games["position_count"]),
        "captured_stones": (positions, positions["captured_stones"]),
        "positions_with_atari": (positions, in_atari),
        "group_rows": (groups, groups["node"] >= 0),
        "group_positions": (groups, groups["position_count"]),
        "ataris": (ataris, ataris["node"] >= 0),
        **{o: (ataris, ataris["outcome"] == o) for o in ("captured", "escaped", "open")},
        **{f"cause_{c}": (ataris, ataris["cause"] == c) for c in ("ko", "self")},
    }
    found = pd.DataFrame(
        {name: values.groupby(t["source"]).sum() for name, (t, values) in columns.items()}
    )
    found.index = found.index.str.removeprefix(f"{fox_sample}/")
    assert len(expected) == 303
    assert found.fillna(0).astype(int).to_dict("index") == expected.to_dict("index")


def test_final_liberties_equal_gnu_gos(games, gnugo):
    groups = rows(scan(games, at="final")["groups"])
    heights = dict(rows(scan(games, tables="games")["games"], "source", "height"))
    commands, answers, loaded = [], [], None
    for group in groups:
        height = heights[group["source"]]
        if group["source"] != loaded:
            loaded = group["source"]
            commands.append(f"loadsgf {loaded}")
            answers.append(None)
        commands.append(f"findlib {point_label(group['row'], group['column'], height)}")
        answers.append({point_label(*cell, height) for cell in group["distinct_liberty_cells"]})
    done = subprocess.run(
        [gnugo, "--mode", "gtp"],
        input="\n".join(commands) + "\n",
        capture_output=True,
        text=True,
        check=True,
    )
    replies = [set(reply.removeprefix("=").split()) for reply in done.stdout.strip().split("\n\n")]
    assert [answer and reply for answer, reply in zip(answers, replies, strict=True)] == answers
    assert len(groups) > 1000


def test_boards_equal_sgfmills(games):
    compared = 0
    for path in games:
        game = sgf.Sgf_game.from_bytes(path.read_bytes(), override_encoding="latin-1")
        board, ours = boards.Board(game.get_size()), sgfscan.iter_positions(path)
        for node in game.get_main_sequence():
            color, point = node.get_move()
            if node.has_setup_stones():
                board.apply_setup(*node.get_setup_stones())
            elif color is None:
                continue
            if point:
                board.play(*point, color)
            theirs = [[{None: 0, "b": 1, "w": 2}[p] for p in row] for row in reversed(board.board)]
            assert np.array_equal(next(ours).go_board, theirs)
            compared += 1
        assert next(ours, None) is None
    assert compared > 5000


def test_every_member_of_the_real_archives_is_accounted_for():
    fox, gnugo, samples = (
        shared_file(f"go/{n}") for n in ("fox-pro.7z", "gnugo-games.tar.gz", "parser-samples.zip")
    )
    with py7zr.SevenZipFile(fox) as a, tarfile.open(gnugo) as b, zipfile.ZipFile(samples) as c:
        listed = {fox: a.getnames(), gnugo: b.getnames(), samples: c.namelist()}
    members = {
        f"{path}!{name}"
        for path, names in listed.items()
        for name in names
        if name.endswith(".sgf")
    }
    tables = scan([fox, gnugo, samples], tables="games", variations=True)
    games, problems = tables["games"], tables["problems"]
    assert members - set(games["source"]) == {f"{gnugo}!regression/games/pending/nightmare.sgf"}
    assert rows(problems[problems["severity"] == "error"], "message") == ["it is empty"]

    from_fox = games[games["source"].str.startswith(str(fox))]
    assert len(from_fox) == from_fox["source"].nunique() == 9669
    assert set(from_fox["komi"]) == {0, 4.5, 5.5, 6.5, 7.5}
    assert (set(from_fox["server"]), set(from_fox["encoding"])) == ({"fox"}, {"utf-8"})
    assert from_fox[["black_rank", "white_rank", "date", "winner"]].notna().all(axis=None)
