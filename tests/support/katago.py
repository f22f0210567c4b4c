"""The real KataGo, with the small networks of conda-forge's package."""

import json
import shutil
import subprocess
from pathlib import Path

import psutil

from tests.support.scans import write
from tests.support.shared import require

SMALLEST = "g170-b6c96-s175395328-d26788732"
SMALL = "g170e-b10c128-s1141046784-d204142634"
# The network then sees each board one way round, so that one visit always gives the same answer.
STEADY = "nnRandomize = false\n"


def find_network(name=SMALLEST):
    program = require(shutil.which("katago"), "KataGo is not installed")
    found = Path(program).resolve().parents[1].glob(f"etc/conda/test-files/**/{name}.bin.gz")
    return require(next(found, None), "this KataGo is not conda-forge's, which has test networks")


def ask_directly(*queries, network=SMALLEST, settings=""):
    """Each query's answers by turn, from KataGo without sgfscan, at one visit unless it says."""
    settings = settings or "numAnalysisThreads = 2\nnumSearchThreads = 1\nnnMaxBatchSize = 2\n"
    config = write("direct.cfg", f"{STEADY}{settings}reportAnalysisWinratesAs = BLACK\n")
    lines = [json.dumps({"id": str(n), "maxVisits": 1} | query) for n, query in enumerate(queries)]
    said = subprocess.run(
        ["katago", "analysis", "-config", config, "-model", find_network(network)],
        input="\n".join(lines) + "\n",
        capture_output=True,
        text=True,
        check=True,
    )
    answers = [{} for _ in queries]
    for answer in map(json.loads, said.stdout.splitlines()):
        answers[int(answer["id"])][answer["turnNumber"]] = answer
    return answers


def engines(parent=None):
    """The running engines that a process started."""
    children = psutil.Process(parent).children(recursive=True)
    return [child for child in children if is_running(child) and child.name() == "katago"]


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
