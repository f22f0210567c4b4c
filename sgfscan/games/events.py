"""The kinds of event, puzzle and irregular move that a Go game may have, and their words."""

from typing import NamedTuple


class EventWords(NamedTuple):
    plural: str
    # With the event's `length`, and in `told`, its `side`.
    heading: str
    told: str


# In the order of their numbers in the kernels.
EVENT_KINDS = {
    "ladder": EventWords(
        "Ladders", "Ladder of {length} ataris", "{side} chases in a ladder, {length} ataris"
    ),
    "chase": EventWords("Chases", "Chase of {length} ataris", "{side} chases, {length} ataris"),
    "ko": EventWords("Ko fights", "Ko fight of {length} captures", "Ko fight, {length} captures"),
    "snapback": EventWords(
        "Snapbacks", "Snapback of {length} stones", "{side} takes {length} stones in a snapback"
    ),
    "double_atari": EventWords(
        "Double ataris", "Double atari on {length} groups", "{side} gives a double atari"
    ),
}


PUZZLE_KINDS = ("capture", "save")
MOTIFS = ("ladder", "net", "snapback", "throw_in", "connect_and_die", "race", "other")
LEVELS = ("easy", "medium", "hard")

# Moves that could not have been played, each with its heading.
IRREGULAR_MOVES = {
    "ko_retake": "A ko is taken back at once",
    "suicide": "A suicide",
    "out_of_turn": "A move out of turn",
}
