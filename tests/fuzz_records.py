"""Coverage-guided fuzzing of the cutting and mending code. Needs `pip install atheris`.

python -m tests.fuzz_records -max_total_time=600 -timeout=5 SCRATCH_FOLDER tests/cases
"""

import sys

import atheris

with atheris.instrument_imports(include=["sgfscan"]):
    from tests.support.reading import check_invariants

if __name__ == "__main__":
    atheris.Setup(sys.argv, check_invariants)
    atheris.Fuzz()
