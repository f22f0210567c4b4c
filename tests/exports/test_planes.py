"""Training examples against the plain check and the plain ladder reader."""

import json
import random
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import sgfscan
from sgfscan.go import plain
from sgfscan.training import batches as batching
from sgfscan.training import games, plane_files
from tests.support import plain_go
from tests.support.scans import board, letters, run, scan, setup_sgf, simple_game, write
from tests.support.shared import DATA, ROOT

EVERY_PLANE = "stones,liberties,ko,ladders,history:3,color"
EVERY_GAME = {"include_suspect": True, "include_irregular": True}


def report_of(text, **options):
    scan(write("games.sgf", text), out="out", tables="games", **options)
    return "out"


def examples(batches):
    """A dict for each example."""
    return [
        {name: values[index] for name, values in batch.items()}
        for batch in batches
        for index in range(len(batch["move"]))
    ]


def keys(batches):
    return [(e["source"], e["game"], e["node"]) for e in examples(batches)]


def simple_report(count=60):
    return report_of("".join(map(simple_game, range(count))))


def plain_planes(matrix, color, ko, earlier):
    """`EVERY_PLANE`, from the definitions."""
    planes = np.zeros((12, len(matrix), len(matrix[0])), np.uint8)
    for stone, group in plain_go.groups_of(matrix).items():
        cells, liberties = tuple(np.array(group["connectedGroupCells"]).T), group["libertyCount"]
        planes[0 if group["color"] == color else 1][cells] = 1
        if liberties:
            planes[1 + min(liberties, 4)][cells] = 1
        trapped = liberties == 1 and not plain.escapes(matrix, stone)
        planes[7][cells] = trapped or (liberties == 2 and plain.is_chased_down(matrix, stone))
    if ko and not matrix[ko[0]][ko[1]]:
        planes[6][ko] = 1
    for back, point in enumerate(earlier[::-1][:3]):
        if point:
            planes[8 + back][point] = 1
    planes[11] = color == 1
    return planes


def plain_examples(node, height, width):
    matrix, earlier, ko = [[0] * width for _ in range(height)], [], None
    for number in range(10**6):
        for color, points in node.setup.items():
            for row, column in points:
                matrix[row][column] = color
        for color, point in node.moves:
            move = point[0] * width + point[1] if point else height * width
            yield number, color, move, plain_planes(matrix, color, ko, earlier).tolist()
            lifted = plain_go.play(matrix, color, *point) if point else []
            own = point and plain_go.groups_of(matrix).get(point)
            is_alone = own and own["inAtari"] and len(own["connectedGroupCells"]) == 1
            ko = lifted[0][:2] if is_alone and len(lifted) == 1 else None
            earlier.append(point)
        if not node.children:
            return
        node = node.children[0]


@pytest.mark.parametrize("buffer_bytes", [4 << 20, 2704])
def test_random_records_equal_the_definitions(buffer_bytes, monkeypatch):
    monkeypatch.setattr(batching, "_IN_ORDER_BYTES", buffer_bytes)
    rng = random.Random(3)
    sizes = [(rng.randint(1, 6), rng.randint(1, 6)) for _ in range(40)] + [(52, 52), (19, 30)]
    trees = [plain_go.random_tree(rng, *size, 70 if max(size) < 9 else 12) for size in sizes]
    text = "".join(plain_go.to_sgf(tree, *size) for tree, size in zip(trees, sizes, strict=True))
    found = examples(
        sgfscan.iter_batches(report_of(text, variations=True), EVERY_PLANE, 7, **EVERY_GAME)
    )
    assert [(e["game"], e["node"], e["color"], e["move"], e["planes"].tolist()) for e in found] == [
        (game, *example)
        for game, (tree, size) in enumerate(zip(trees, sizes, strict=True))
        for example in plain_examples(tree, *size)
    ]
    assert all(any(e["planes"][index].any() for e in found) for index in range(12))


def test_a_whole_game_equals_the_definitions():
    path = DATA / "gnugo" / "13x13-13.sgf"
    scan(path, out="out", tables="games")
    positions = list(sgfscan.iter_positions(path))
    found = examples(sgfscan.iter_batches("out", EVERY_PLANE))
    assert [e["node"] for e in found] == [p.node for p in positions if p.color]
    boards = {p.node + 1: p.go_board.tolist() for p in positions}
    for example in found[1::3]:
        expected = plain_planes(boards[example["node"]], example["color"], None, [])
        assert np.array_equal(example["planes"][[*range(6), 7]], expected[[*range(6), 7]])


def test_the_default_planes_of_a_ko():
    start = board(".XO.. XO.O. .XO..")
    (batch,) = sgfscan.iter_batches(report_of(setup_sgf(start, "RE[W+R]", ";B[cb];W[];B[aa]")))
    assert batch["planes"].dtype == np.uint8
    assert batch["move"].tolist() == [7, 15, 0]
    assert batch["color"].tolist() == [1, 2, 1]
    assert batch["winner"].tolist() == [2, 2, 2]
    assert [" ".join("".join(map(str, row)) for row in plane) for plane in batch["planes"][1]] == [
        "00100 00010 00100",  # The stones of White, who is to play
        "01000 10100 01000",
        "00100 00100 00100",  # One liberty
        "01000 00000 01000",
        "00000 10010 00000",
        "00000 00000 00000",
        "00000 01000 00000",  # The ko
        "00000 00100 00000",  # The last move
        *["00000 00000 00000"] * 4,
    ]
    assert not batch["planes"][2, 6].any()


@pytest.mark.parametrize(("size", "count"), [("5", 8), ("5:4", 4)])
def test_a_symmetry_turns_the_label_and_the_history_with_the_board(size, count):
    out = report_of(f"(;SZ[{size}]AB[aa][ba];W[cb];B[db];W[])" * 80)

    def with_labels(batches):
        for example in examples(batches):
            label = np.arange(example["planes"][0].size) == example["move"]
            yield np.append(example["planes"], label.reshape(1, *example["planes"].shape[1:]), 0)

    seen = set()
    straight = with_labels(sgfscan.iter_batches(out))
    turned = with_labels(sgfscan.iter_batches(out, symmetries=True))
    for one, other in zip(straight, turned, strict=True):
        images = [np.rot90(side, k, (1, 2)) for side in (one, one[:, ::-1]) for k in range(4)]
        (symmetry,) = [k for k, image in enumerate(images) if np.array_equal(image, other)]
        seen.add(symmetry)
    assert len(seen) == count


@pytest.mark.parametrize("pool_games", [30_000, 25])
def test_a_shuffled_pass_gives_every_example_once(pool_games, small_shards, monkeypatch):
    monkeypatch.setattr(games, "POOL_GAMES", pool_games)
    monkeypatch.setattr(batching, "SHUFFLE_BYTES", 50_000)
    other_size = "(;SZ[5];B[aa];W[bb];B[cc])"
    out = report_of("".join(simple_game(n) + other_size * (n % 4 == 0) for n in range(200)))
    in_order = examples(sgfscan.iter_batches(out, batch_size=50))
    batches = list(sgfscan.iter_batches(out, batch_size=50, shuffle=0))
    found = sorted(examples(batches), key=lambda e: (e["game"], e["node"]))
    assert len(found) == len(in_order) == 200 * 12 + 50 * 3
    for one, other in zip(found, in_order, strict=True):
        assert all(np.array_equal(one[name], other[name]) for name in one)
    assert {len(batch["move"]) for batch in batches} == {50}

    first = next(batch for batch in batches if batch["planes"].shape[2] == 9)
    assert len(set(first["game"])) > 10
    assert np.ptp(first["game"]) > 170
    assert keys(batches) == keys(sgfscan.iter_batches(out, batch_size=50, shuffle=0))
    assert keys(batches) != keys(sgfscan.iter_batches(out, batch_size=50, shuffle=1))


def test_parts_and_splits_neither_overlap_nor_leave_anything_out(small_shards):
    mirrored = "(;SZ[9];B[ab];W[cd])(;SZ[9];B[ba];W[dc])"
    out = report_of(mirrored + "".join(map(simple_game, range(100))))
    pieces = {
        (split, worker): keys(
            sgfscan.iter_batches(out, shuffle=worker, split=split, part=(worker, 3))
        )
        for split in [(0, 0.7), (0.7, 1)]
        for worker in range(3)
    }
    assert sorted(key for piece in pieces.values() for key in piece) == keys(
        sgfscan.iter_batches(out)
    )
    game_counts = [len({key[1] for key in piece}) for piece in pieces.values()]
    assert 55 < sum(game_counts[:3]) < 85
    assert max(game_counts[:3]) - min(game_counts[:3]) <= 1
    assert len({split for (split, _), piece in pieces.items() for key in piece if key[1] < 2}) == 1


def test_near_copies_fall_on_one_side_of_a_split():
    def text(points, turn=1):
        moves = (letters(*divmod(point, 19)[::turn]) for point in points)
        return "(;" + "".join(f";{'BW'[n % 2]}[{move}]" for n, move in enumerate(moves)) + ")"

    # Stones on every other point never touch, so that no game is irregular.
    wholes = [random.Random(seed).sample(range(0, 361, 2), 100) for seed in range(30)]
    out = report_of("".join(text(whole) + text(whole[:80], -1) for whole in wholes))
    first_half = {key[1] for key in keys(sgfscan.iter_batches(out, split=(0, 0.5)))}
    assert 10 < len(first_half) < 50
    assert {game ^ 1 for game in first_half} == first_half


def test_suspect_and_irregular_games_are_left_out_and_counted():
    out = report_of("(;SZ[9];B[aa];W[bb])(;SZ[9];B[aa];W[zz])(;SZ[9];B[aa];W[bb];W[cc])")

    def chosen(**options):
        with pytest.warns(sgfscan.SkippedRecordWarning) as said:
            found = {key[1] for key in keys(sgfscan.iter_batches(out, **options))}
        return found, re.findall(r"1 (\w+) game", str(said[0].message))

    assert chosen() == ({0}, ["suspect", "irregular"])
    assert chosen(include_suspect=True) == ({0, 1}, ["irregular"])
    assert chosen(include_irregular=True) == ({0, 2}, ["suspect"])
    assert "Left out 1 suspect game" in run("planes", out, "-o", "p").stderr
    assert len(np.load("p/all-9x9-00000.npz")["move"]) == 2
    assert run("planes", out, "-o", "q", "--include-suspect", "--include-irregular").exit_code == 0
    assert len(np.load("q/all-9x9-00000.npz")["move"]) == 7
    assert run("planes", out, "-o", "r", "--include-suspect", "--skip-suspect").exit_code == 2


def test_filters_choose_games_and_five_in_a_row_is_left_out():
    out = report_of("(;GM[4]SZ[15];B[aa])(;SZ[0])(;SZ[9]PB[a];B[aa])(;SZ[9]PB[b];B[bb])")
    assert [key[1] for key in keys(sgfscan.iter_batches(out))] == [2, 3]
    (batch,) = sgfscan.iter_batches(out, player="b")
    assert (batch["game"].tolist(), batch["winner"].tolist()) == ([3], [-1])
    with pytest.raises(sgfscan.ReportError, match=r"no Go game.*No player is named 'c'"):
        sgfscan.iter_batches(out, player="c")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"planes": "stones,eyes"}, "no plane 'eyes'; choose from stones"),
        ({"planes": "history"}, "history:4"),
        ({"planes": ["history:2", "history:3"]}, "named twice"),
        ({"planes": []}, "no plane is named"),
        ({"batch_size": 0}, "batch_size"),
        ({"shuffle": -1}, "shuffle"),
        ({"split": (0.9, 0.1)}, "split"),
        ({"split": 0.9}, "split"),
        ({"part": (2, 2)}, "part"),
    ],
)
def test_a_wrong_argument_is_named_at_the_call(arguments, said):
    with pytest.raises(sgfscan.InputError, match=said):
        sgfscan.iter_batches("out", **arguments)


def test_a_report_without_kept_games_says_what_to_do():
    with pytest.raises(sgfscan.ReportError, match="Run the same sgfscan scan command again"):
        sgfscan.iter_batches(ROOT / "tests" / "reports" / "1-parquet")


def test_the_command_writes_the_same_examples_in_bounded_shards(monkeypatch):
    monkeypatch.setattr(plane_files, "SHARD_BYTES", 100 * 3 * 81)
    out = simple_report()
    done = run("planes", out, "-o", "p", "--planes", "ko,stones", "--split", "train=0.8,test=0.2")
    assert done.exit_code == 0
    index = json.loads(Path("p/planes.json").read_text())
    assert index["planes"] == ["ko", "player_stones", "opponent_stones"]
    assert index["examples"] == 720
    assert {p.name for p in Path("p").iterdir()} == {"planes.json"} | {
        shard["file"] for shard in index["shards"]
    }
    for name, share in {"train": (0, 0.8), "test": (0.8, 1)}.items():
        loaded = [dict(np.load(path)) for path in sorted(Path("p").glob(f"{name}-*.npz"))]
        expected = sgfscan.iter_batches(out, "ko,stones", 100, split=share)
        for shard, batch in zip(loaded, expected, strict=True):
            assert all(np.array_equal(shard[key], batch[key]) for key in batch)


def test_an_earlier_runs_shards_are_never_left_among_the_new():
    out = simple_report(5)
    sgfscan.write_planes(out, "p", split={"a": 1})
    write("p/mine.txt", "kept")
    refused = run("planes", out, "-o", "p")
    assert (refused.exit_code, "--overwrite" in refused.stderr) == (2, True)
    assert Path("p/a-9x9-00000.npz").exists()
    assert run("planes", out, "-o", "p", "--overwrite").exit_code == 0
    assert sorted(p.name for p in Path("p").iterdir()) == [
        "all-9x9-00000.npz",
        "mine.txt",
        "planes.json",
    ]


@pytest.mark.parametrize("split", ["train", "a=0.5,b=0.4", "a=0.5,A=0.5", "../a=1", "a=nan", ""])
def test_a_wrong_split_writes_nothing(split):
    done = run("planes", "out", "-o", "p", "--split", split)
    assert (done.exit_code, "--split" in done.stderr, Path("p").exists()) == (2, True, False)


def test_a_stopped_run_leaves_no_half_file(monkeypatch):
    monkeypatch.setattr(plane_files, "SHARD_BYTES", 100 * 12 * 81)
    out, calls, replace = simple_report(), Counter(), Path.replace

    def stop_at_the_third(path, target):
        calls["replace"] += 1
        if calls["replace"] == 3:
            raise KeyboardInterrupt
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", stop_at_the_third)
    assert run("planes", out, "-o", "p").exit_code == 130
    assert [len(np.load(path)["move"]) for path in Path("p").glob("[!.]*")] == [100, 100]
    assert not list(Path("p").glob("*.part"))
    assert sgfscan.write_planes(out, "p")["examples"] == 720


@pytest.mark.parametrize("options", [{}, {"overwrite": True}])
def test_a_pass_that_a_scan_interrupts_says_so(options):
    scan(write("a.sgf", "(;SZ[9];B[aa])"), out="out")
    batches = sgfscan.iter_batches("out")
    scan(write("a.sgf", "(;SZ[9];B[bb];W[cc])"), out="out", **options)
    with pytest.raises(sgfscan.ReportError, match="a scan ran in out while it was being read"):
        list(batches)
