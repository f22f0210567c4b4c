"""Size limits, all well above any real record, and limits on what libraries take."""

MIB = 1 << 20

MAX_GAME_BYTES = 16 * MIB
MAX_GAME_NODES = 1_000_000
# One `AB[aa:ZZ]` writes 2,704 points, so bytes and nodes alone do not bound the work.
MAX_GAME_STEPS = 4_000_000
# The parser keeps a few hundred bytes for each value, and for each escape within one.
MAX_GAME_VALUES = 2_000_000
MAX_GAME_ANNOTATIONS = 500_000
# Faults and variations in one damaged game, each of which takes a closer look.
MAX_MENDING_STEPS = 300_000
# Values of game info and other root properties that are kept for one game.
MAX_INFO_VALUES = 1000
MAX_GAME_OUTPUT_CELLS = 64 * MIB
MAX_ARCHIVE_DEPTH = 2
# A tar member's name, together with any attributes that are stored beside it.
MAX_MEMBER_HEADER_BYTES = MIB
MAX_CHECK_BYTES = MIB
MAX_CHECK_SIDE = 19
MAX_BOARD_SIDE = 52

# For a process of our own that scans. Libraries read these as they load.
SCAN_ENVIRONMENT = {
    # We do no linear algebra, and OpenBLAS's threads would spin while NumPy loads.
    "OPENBLAS_NUM_THREADS": "1",
    # Arrow's own allocator holds on to some 60 MB more, and is no quicker here.
    "ARROW_DEFAULT_MEMORY_POOL": "system",
}

# Of `evaluate`: for each position, and the seconds for which the engine may be silent.
DEFAULT_VISITS = 25
DEFAULT_ENGINE_TIMEOUT = 120
