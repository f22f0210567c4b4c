"""The manual says what the code does."""

import ast
import doctest
import graphlib
import itertools
import os
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pyarrow as pa
import pytest
from click.testing import CliRunner

import sgfscan
from sgfscan.cli import main
from sgfscan.games import problems
from sgfscan.reports.manifest import Manifest
from sgfscan.scanning.summary import Summary
from sgfscan.tables.catalog import SCHEMAS, VIEWS
from sgfscan.tables.columns import CELLS, MATRIX
from tests.support.katago import find_network
from tests.support.scans import run
from tests.support.shared import DATA, ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def read(page):
    return (ROOT / "docs" / page).read_text(encoding="utf-8")


def section(page, title):
    return read(page).split(f"\n## {title}\n")[1].split("\n## ")[0]


def first_cells(text):
    """The names in code style in the first column of the text's tables."""
    return [
        name
        for cell in re.findall(r"^\|([^|]*)", text, re.M)
        for name in re.findall(r"`([^`(]+)[^`]*`", cell)
    ]


@pytest.mark.parametrize("name", main.commands)
def test_every_flag(name):
    text = section("commands.md", name)
    if name not in ("show", "check"):
        text += section("queries.md", "Choosing games")
    flags = {
        flag for option in main.commands[name].params for flag in option.opts if flag[0] == "-"
    }
    if name == "scan":
        flags |= {"--skip-duplicates", "--skip-near-duplicates", "--since", "--allow-unfinished"}
        flags |= {"--aliases"}
    assert {cell for cell in first_cells(text) if cell[0] == "-"} == flags


def test_the_help_groups_every_command_and_flag_and_names_every_table():
    for name in main.commands:
        assert f"\n  {name} " in run("--help").stdout
        others = run(name, "--help").stdout.partition("Other options:")[2]
        assert re.findall(r"^  (?:-\w, )?--([\w-]+)", others, re.M) in (["help"], []), name
    for name, tables in {"scan": SCHEMAS, "query": VIEWS}.items():
        assert set(tables) <= set(re.findall(r"\w+", run(name, "--help").stdout))


def test_shell_completion():
    asked = {
        "_SGFSCAN_COMPLETE": "bash_complete",
        "COMP_WORDS": "sgfscan find --ev",
        "COMP_CWORD": "2",
    }
    assert CliRunner().invoke(main, env=asked, prog_name="sgfscan").stdout == "plain,--event\n"


@pytest.mark.parametrize("name", VIEWS)
def test_every_column(name):
    def type_of(field):
        names = {CELLS: "cells", MATRIX: "matrix", pa.string(): "text", pa.float64(): "float64"}
        return names.get(field.type, str(field.type)) + ("?" if field.nullable else "")

    documented = []
    for columns, types in re.findall(r"^\| (`.*?) \| (.*?) \|", section("tables.md", name), re.M):
        documented += zip(re.findall(r"\w+", columns), itertools.cycle(types.split(", ")))
    own = (field for field in VIEWS[name] if field.name not in ("source", "game"))
    assert documented == [(field.name, type_of(field)) for field in own]


def test_every_problem_code_manifest_field_and_public_name():
    codes = problems.ERRORS + problems.SUSPECT + problems.REPAIRED
    assert tuple(first_cells(section("reading.md", "Problems"))) == codes
    assert set(first_cells(section("pipelines.md", "The report on disk"))) == {
        f.name for f in fields(Manifest)
    }
    assert set(first_cells(section("pipelines.md", "Unattended scans"))) - {
        "games",
        "new_errors",
        "run",
    } == {f.name for f in fields(Summary)} - {"manifest", "has_new_tables", "hints"}
    assert set(sgfscan.__all__) - set(first_cells(read("library.md"))) == {
        "Position",
        "Reading",
        "__version__",
    }


def test_every_statistic():
    sgfscan.scan([DATA / "composed", DATA / "inarow"], "out")
    for text, frame, keys in [
        (read("statistics.md"), sgfscan.stats("out", "color"), {"color"}),
        (
            section("five-in-a-row.md", "Statistics"),
            sgfscan.stats("out", game_type="inarow"),
            {"rules", "size"},
        ),
    ]:
        assert (
            set(first_cells(text))
            == {name for name in frame if not name.endswith(("_low", "_high"))} - keys
        )


@pytest.mark.parametrize(
    "page",
    [p for p in PAGES if re.search("```(python|sh|console)", p.read_text("utf-8"))],
    ids=lambda page: page.name,
)
def test_examples(page):
    shutil.copytree(DATA, "data")
    text = page.read_text(encoding="utf-8")
    if "network.bin.gz" in text:
        shutil.copy(find_network(), "network.bin.gz")
    environment = os.environ | {
        "PATH": os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]
    }

    def shell(line):
        words = list(shlex.shlex(line, posix=True, punctuation_chars=True))
        if words[0] == "sgfscan" and not {"|", ">", "<", "&&", ";", "$", "*"} & set(words):
            # In this process, which saves a second or two each time.
            result = run(*shlex.split(line, comments=True)[1:])
            assert result.exit_code == 0, (line, result.stderr)
            return result.stdout
        return subprocess.run(
            line, shell=True, env=environment, capture_output=True, text=True, check=True
        ).stdout

    for line in re.findall(r"run on the report from `(.*?)`", text):
        shell(line)
    for kind, block in re.findall(r"```(sh|console)\n(.*?)```", text, re.S):
        if kind == "sh":
            for line in re.findall(r"(?:^|\.venv/bin/)(sgfscan .*)", block, re.M):
                shell(line)
        for line, output in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.M):
            assert shell(line) == output
    assert doctest.testfile(str(page), module_relative=False, encoding="utf-8").failed == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(
        r"\]\((?!https:|;)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")
    ):
        path = path or page.name
        assert (page.parent / path).is_file()
        if anchor:
            titles = re.findall(r"^#+ (.*)", (page.parent / path).read_text(encoding="utf-8"), re.M)
            assert anchor in [
                re.sub("[?,]", "", title.lower()).replace(" ", "-") for title in titles
            ]


def test_the_modules_that_the_architecture_names_exist():
    for name in re.findall(r"`([\w/]+\.py)`", read("architecture.md")):
        assert list(ROOT.glob(name)) or list(ROOT.glob(f"sgfscan/**/{name}")), name


def test_imports_point_one_way():
    layers = first_cells(read("architecture.md").split("\n## ")[0])
    package = Path(sgfscan.__file__).parent
    assert set(layers) == {path.parent.name for path in package.glob("*/__init__.py")}

    def level(name):
        # The modules at the top lie below all packages.
        return layers.index(name) if name in layers else -1

    for path in set(package.rglob("*.py")) - {package / "__init__.py", package / "__main__.py"}:
        imports = [
            n.module
            for n in ast.walk(ast.parse(path.read_bytes()))
            if isinstance(n, ast.ImportFrom)
        ]
        own = [name.split(".")[1] for name in imports if name.startswith("sgfscan.")]
        layer = path.relative_to(package).parts[0].removesuffix(".py")
        # The liberty check reads its board with `games/matrices.py`.
        layer = "games" if layer == "liberties" else layer
        assert [name for name in own if level(name) > level(layer)] == [], path
        assert "sgfmill" not in imports or path.stem in ("sgf_grammar", "sgf", "proof_text"), path


def test_no_modules_import_each_other_in_a_circle():
    package = Path(sgfscan.__file__).parent

    def imported(tree):
        for node in ast.iter_child_nodes(tree):
            if isinstance(node, ast.ImportFrom):
                names = (f"{node.module}.{alias.name}" for alias in node.names)
                yield from (name if name in paths else node.module for name in names)
            elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
                yield from imported(node)

    paths = {
        ".".join(path.relative_to(package.parent).with_suffix("").parts).removesuffix(
            ".__init__"
        ): path
        for path in package.rglob("*.py")
    }
    graph = {name: set(imported(ast.parse(path.read_bytes()))) for name, path in paths.items()}
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) >= len(paths)
