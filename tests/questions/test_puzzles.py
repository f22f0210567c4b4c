import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from sgfmill import sgf, sgf_grammar, sgf_moves

import sgfscan
from sgfscan import InputError
from sgfscan.drawing.puzzle import ShownPuzzle
from sgfscan.games.events import MOTIFS
from sgfscan.questions import puzzle_search
from sgfscan.reports.kept import kept_record
from sgfscan.reports.report import Report
from tests.support import motifs
from tests.support.judged_reading import judge_puzzles
from tests.support.scans import letters, rows, run, scan, scan_text
from tests.support.shared import DATA


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    out = tmp_path_factory.mktemp("puzzles") / "out"
    scan(DATA / "gnugo", out=out, tables="games")
    return out, sgfscan.puzzles(out, per_game=100)


def puzzles_of(text, **arguments):
    scan_text(text, out="out", overwrite=True, tables="games")
    return sgfscan.puzzles("out", **arguments)


def test_the_manual_defines_each_motif_and_gnu_go_agrees(gnugo):
    assert set(motifs.DIAGRAMS) == set(MOTIFS)
    found = puzzles_of("".join(map(motifs.game, MOTIFS)), kind="capture")
    for row in rows(found):
        motif, numbered = MOTIFS[row["game"]], motifs.numbered(MOTIFS[row["game"]], "123")
        assert (row["motif"], row["color"], row["node"]) == (motif, 1, 0)
        assert [row["row"], row["column"]] == motifs.stone(motif)
        assert row["line_cells"][: len(numbered)] == numbered
        assert rows(sgfscan.puzzles("out", motif=motif, kind="capture")) == [row]
    assert len(found) == len(MOTIFS)
    assert judge_puzzles(gnugo, "out", found) == (1, 1)
    levels = dict(rows(found, "motif", "level"))
    assert (levels["snapback"], levels["ladder"], levels["net"]) == ("easy", "easy", "medium")


def test_the_game_must_vouch_for_a_puzzle():
    wrong_move, let_go = ";B[ec];W[dd]", ";B[ed];W[ec];B[am];W[fc];B[bm];W[gc];B[cm];W[hc]"
    for moves in (wrong_move, let_go):
        assert puzzles_of(motifs.game("net", moves=moves), kind="capture").empty


def test_a_ladder_that_is_played_out_gives_only_its_start():
    moves = [f";{'BW'[n % 2]}[{letters(*at)}]" for n, at in enumerate(motifs.numbered("ladder"))]
    found = puzzles_of(motifs.game("ladder", moves="".join(moves)), per_game=9)
    assert rows(found, "move_number", "motif") == [(0, "ladder")]


def test_a_missed_chance_is_the_players_and_needs_a_calm_position():
    game = motifs.game("snapback", "PB[Ann]PW[Bo]", ";B[kk];W[dd]")
    found = puzzles_of(game, missed=True, player="Ann")
    assert rows(found, "move_number", "kind", "solution_cells") == [(0, "capture", [[3, 3]])]
    assert sgfscan.puzzles("out", missed=True, player="Bo").empty
    assert sgfscan.puzzles("out", player="Ann").empty
    gives_atari = game.replace("AW[", "AW[mm][").replace("B[kk]", "B[ml]")
    assert puzzles_of(gives_atari, missed=True).empty


def test_gnu_go_confirms_the_samples_puzzles(sample, gnugo):
    confirmed, shared = judge_puzzles(gnugo, *sample)
    assert len(sample[1]) > 50 and confirmed >= 0.95 and shared >= 0.94


def test_no_other_point_of_the_board_near_the_stones_works(sample):
    out, found = sample
    for row in rows(found)[:12]:
        position = sgfscan.read_position(row["source"], node=row["node"], report=out)
        stone, works = (row["row"], row["column"]), []
        cells = position.check(stone)["connectedGroupCells"]
        for move in zip(*(position.go_board == 0).nonzero(), strict=True):
            if any(abs(move[0] - r) <= 2 >= abs(move[1] - c) for r, c in cells):
                after = position.play(move, row["color"])
                answer = after.attack if row["kind"] == "save" else after.defend
                if after.go_board[move] and answer(stone).result == "fail":
                    works.append(list(move))
        assert works and all(move in row["solution_cells"] for move in works)


def test_the_seed_alone_fixes_the_order(sample, small_shards, monkeypatch):
    out, every = sample
    columns = list(every.columns[1:])
    first = rows(sgfscan.puzzles(out, limit=15, jobs=1), *columns)
    assert len({row[0] for row in first}) == 15 and set(map(str, first)) <= set(
        map(str, rows(every, *columns))
    )
    assert rows(sgfscan.puzzles(out, limit=15, seed=1), *columns) != first
    scan(DATA / "gnugo", out="in-parts", tables="games")
    with ThreadPoolExecutor(3) as threads:
        assert rows(sgfscan.puzzles("in-parts", limit=9, executor=threads), *columns) == first[:9]
    monkeypatch.setattr(puzzle_search, "_WORTH_PROCESSES", 1)
    assert rows(sgfscan.puzzles("in-parts", limit=15, jobs=2), *columns) == first


@pytest.mark.parametrize("choice", [{"kind": "capture"}, {"motif": "ladder"}, {"level": "hard"}])
def test_a_choice_only_narrows(sample, choice):
    out, every = sample
    ((name, value),) = choice.items()
    found = rows(sgfscan.puzzles(out, per_game=100, **choice))
    assert found and sorted(found, key=str) == sorted(rows(every[every[name] == value]), key=str)


def test_it_stops_at_the_limit_or_says_what_to_loosen(sample):
    assert sgfscan.puzzles(sample[0], limit=2).attrs["games"] < 20
    said = run(
        "puzzles", sample[0], "--size", 9, "--kind", "save", "--motif", "net", "-o", "a.html"
    )
    assert (
        "hold none of the 12 asked for. For more, leave out --kind or --motif or --size"
        in said.stderr
    )
    assert "no save puzzle has it" in said.stderr
    for wrong in (
        {"motif": "geta"},
        {"per_game": 0},
        {"seed": -1},
        {"limit": -1},
        {"path": "a.png"},
    ):
        with pytest.raises(InputError):
            sgfscan.puzzles(sample[0], **wrong)


def test_sgf_has_the_right_lines_and_the_natural_failures():
    puzzles_of(motifs.game("net", "PB[a\\]b]RE[B+R]"), path="p.sgf", title="Nets")
    (tree,) = sgf_grammar.parse_sgf_collection(Path("p.sgf").read_bytes())
    game = sgf.Sgf_game.from_coarse_game_tree(tree)
    root = game.get_root()
    assert (root.get("GN"), root.get("PL"), root.get("PB")) == ("Nets 1", "b", "a]b")
    assert root.get("C").startswith("Black to capture the marked stones.")
    assert len(root.get("TR")) == 2 and len(sgf_moves.get_setup_and_moves(game)[1]) >= 3

    def endings(node):
        return [e for child in node for e in endings(child)] or [node.get("C").endswith("RIGHT")]

    by_move = {child.get_raw("B"): set(endings(child)) for child in root}
    assert by_move.pop(b"ed") >= {True} and by_move == {b"ec": {False}, b"dd": {False}}
    assert not re.search("RIGHT", root.get("C"))


def test_every_line_of_a_tree_is_legal_stays_in_view_and_ends_plainly(sample):
    out, found = sample

    def walk(shown, position, branches):
        assert any(branch.result == "win" for branch in branches)
        # The natural moves, and a few of the others.
        for branch in (b for n, b in enumerate(branches) if b.is_natural or n % 20 == 0):
            later = position
            for move in [branch.move, *branch.sequel] * (branch.result != "illegal"):
                assert move is None or (move != later.ko_point and shown.question.area.holds(move))
                later = later.play(move)
                assert move is None or later.go_board[move]
            if branch.then:
                walk(shown, later, branch.then)
            elif branch.result in ("win", "fail"):
                is_kept = (branch.result == "win") == (shown.row["kind"] == "save")
                assert bool(later.go_board[shown.fight.stone]) == is_kept
                assert not is_kept or is_plainly_free(later, shown.fight.stone)

    def is_plainly_free(position, stone):
        """Four liberties; or fewer, where any approach could be captured at once."""
        liberties = position.check(stone)["distinctLibertyCells"]
        tries = [(position.play(at, 3 - position.go_board[stone]), tuple(at)) for at in liberties]
        return len(liberties) >= 4 or all(
            not after.go_board[at] or after.check(at)["inAtari"] for after, at in tries
        )

    for row in rows(found):
        shown = ShownPuzzle(kept_record(Report(out), row["source"], row["game"]), row)
        walk(shown, sgfscan.Position.from_board(shown.fight.board, row["color"]), shown.branches)
        works = [list(branch.move) for branch in shown.branches if branch.result == "win"]
        assert works == row["solution_cells"]
