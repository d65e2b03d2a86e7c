"""Recomputes the reproduction suite's reference values, and writes them to values.json."""

import argparse
import importlib
import json
import math
import pkgutil
import sys
import time
import zlib
from pathlib import Path

import sampling
from reference import EXACT, SIMULATED, Program, text

FOLDER = Path(__file__).parent
VALUES = FOLDER / "values.json"


def name_of(program: Program) -> str:
    return f"{program.__module__}.{program.__name__}"


def owner(key: str) -> str:
    return key.partition(":")[0]


def compute(program: Program) -> dict[str, str]:
    name = name_of(program)
    # The seed follows from the name, so it is not chosen, and each program can run alone.
    sampling.seed(zlib.crc32(name.encode()))
    result = program()
    if isinstance(result, dict):
        return {f"{name}: {part}": text(table) for part, table in result.items()}
    return {name: text(result)}


def same_entry(old: str, new: str) -> bool:
    """Whether two entries differ by no more than another machine's arithmetic explains."""
    (a, _, a_se), (b, _, b_se) = old.partition("±"), new.partition("±")
    try:
        room = 1e-10 + 4 * math.hypot(float(a_se or 0), float(b_se or 0))
        return math.isclose(float(a), float(b), rel_tol=1e-12, abs_tol=room)
    except ValueError:
        return old == new


def same_table(old: str, new: str) -> bool:
    a, b = old.split(), new.split()
    return len(a) == len(b) and all(map(same_entry, a, b))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filters", nargs="*", help="run the programs whose name has one of these")
    parser.add_argument("--exact", action="store_true", help="leave out the simulations")
    parser.add_argument("--check", action="store_true", help="compare, and write nothing")
    args = parser.parse_args()

    for module in pkgutil.iter_modules([str(FOLDER)]):
        importlib.import_module(module.name)
    programs = EXACT if args.exact else EXACT + SIMULATED
    chosen = [p for p in programs if any(f in name_of(p) for f in args.filters or [""])]
    if not chosen:
        parser.error("no program has such a name")

    stored: dict[str, str] = json.loads(VALUES.read_text(encoding="utf-8"))
    values = dict(stored)
    names = set(map(name_of, EXACT + SIMULATED))
    for program in chosen:
        start, others = time.process_time(), names - {name_of(program)}
        values = {k: v for k, v in values.items() if owner(k) in others} | compute(program)
        print(f"{name_of(program)} ({time.process_time() - start:.1f} s)", flush=True)
        if not args.check:
            page = json.dumps(values, ensure_ascii=False, indent=2, sort_keys=True)
            VALUES.write_text(page + "\n", encoding="utf-8")

    pairs = {key: (stored.get(key, ""), values.get(key, "")) for key in stored | values}
    changed = {key: pair for key, pair in pairs.items() if not same_table(*pair)}
    for key, (old, new) in changed.items():
        print(f"{key}\n  stored     {old or 'nothing'}\n  recomputed {new or 'nothing'}")
    print(f"{len(chosen)} recomputed; tables that differ: {len(changed)}")
    return 1 if args.check and changed else 0


if __name__ == "__main__":
    sys.exit(main())
