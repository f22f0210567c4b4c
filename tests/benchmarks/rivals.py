"""What a script on sgfmill costs. Usage: rivals.py parse|replay|flood < list of files"""

import sys
from contextlib import suppress

from sgfmill import boards, sgf, sgf_grammar


def parse(content):
    sgf_grammar.parse_sgf_collection(content)
    return 0


def positions(content):
    game = sgf.Sgf_game.from_bytes(content, override_encoding="latin-1")
    board = boards.Board(game.get_size())
    for node in game.main_sequence_iter():
        color, point = node.get_move()
        if has_setup := node.has_setup_stones():
            board.apply_setup(*node.get_setup_stones())
        if point:
            board.play(*point, color)
        if color or has_setup:
            yield board.board


def replay(content):
    return sum(0 for _ in positions(content))


def flood(content):
    return sum(map(groups_in_atari, positions(content)))


def groups_in_atari(board):
    side, seen, count = len(board), set(), 0
    for start in [(r, c) for r in range(side) for c in range(side) if board[r][c]]:
        if start in seen:
            continue
        seen.add(start)
        waiting, liberties = [start], set()
        while waiting:
            row, column = waiting.pop()
            for r, c in (
                (row - 1, column),
                (row + 1, column),
                (row, column - 1),
                (row, column + 1),
            ):
                if 0 <= r < side and 0 <= c < side:
                    if board[r][c] is None:
                        liberties.add((r, c))
                    elif board[r][c] == board[row][column] and (r, c) not in seen:
                        seen.add((r, c))
                        waiting.append((r, c))
        count += len(liberties) == 1
    return count


if __name__ == "__main__":
    job, total = {"parse": parse, "replay": replay, "flood": flood}[sys.argv[1]], 0
    for path in sys.stdin.read().splitlines():
        with open(path, "rb") as file, suppress(ValueError):
            total += job(file.read())
    print(total)
