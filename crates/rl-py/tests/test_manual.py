"""The manual, the docstrings and the type stubs say what the package does."""

import ast
import doctest
import inspect
import re
import subprocess
import sys
from pathlib import Path

import tabular_rl as rl

PAGE = Path(__file__).resolve().parents[3] / "docs" / "python.md"
BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)


def test_the_pages_code_runs_and_prints_what_it_says(capsys):
    """A line `print(…)  # text` must print that text."""
    variables = {}
    blocks = BLOCK.findall(PAGE.read_text(encoding="utf-8"))
    assert blocks
    for text in blocks:
        exec(text, variables)  # noqa: S102
        assert capsys.readouterr().out.splitlines() == re.findall(r"print\(.*\)  # (.*)", text)


def test_the_packages_example():
    assert doctest.testmod(rl) == (0, 3)


def test_everything_public_has_a_docstring():
    for name in set(rl.__all__) - {"__version__"}:
        (tree,) = ast.parse(inspect.getsource(getattr(rl, name))).body
        assert ast.get_docstring(tree), name
        members = tree.body if isinstance(tree, ast.ClassDef) else []
        for member, after in zip(members, [*members[1:], None], strict=False):
            if isinstance(member, ast.FunctionDef) and not member.name.startswith("_"):
                assert ast.get_docstring(member), (name, member.name)
            if isinstance(member, ast.AnnAssign) and not member.target.id.startswith("_"):
                assert isinstance(after, ast.Expr), (name, member.target.id)


def test_the_types_agree_with_the_module(folder):
    (folder / "mypy.ini").write_text("[mypy]\nignore_missing_imports = true\n")
    line = [
        sys.executable,
        "-m",
        "mypy.stubtest",
        "tabular_rl._engine",
        "--mypy-config-file=mypy.ini",
    ]
    done = subprocess.run(line, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout
