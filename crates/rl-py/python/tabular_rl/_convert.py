"""Turning arguments into the arrays and JSON that the engine takes."""

from __future__ import annotations

import importlib
import json
import math
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._errors import InputError

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]
Indices: TypeAlias = NDArray[np.uint32]
Block: TypeAlias = tuple[Floats, tuple[Indices, Indices] | None]
Stack: TypeAlias = tuple[Sequence[int], list[Block]]
Column: TypeAlias = Floats | Integers | tuple[Integers, str]
Source: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]

_ENCODER = json.JSONEncoder(ensure_ascii=False)


def optional(module: str) -> Any:
    """Import a package that only some calls need."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        package = module.partition(".")[0]
        raise ModuleNotFoundError(f"this needs {package}: pip install {package}") from error


def _numbers(what: str, value: Any, kinds: str, wanted: str) -> NDArray[Any]:
    if type(value) is not np.ndarray and np.ma.is_masked(value):
        raise InputError(f"`{what}` has masked entries: fill them in")
    try:
        array = np.asarray(value)
        if array.dtype.kind == "O":
            array = np.array(array.tolist())
    except ValueError as error:
        raise InputError(f"`{what}` is not an array of {wanted}: {error}") from None
    if array.dtype.kind not in kinds:
        raise InputError(f"`{what}` must hold {wanted}, not {array.dtype}")
    return array


def _contiguous(array: NDArray[Any], dtype: type) -> NDArray[Any]:
    array = np.asarray(array, dtype, order="C")
    return array if array.flags.aligned else array.copy()


def floats(what: str, value: Any) -> Floats:
    """The value as an array that the engine can read in place."""
    if type(value) is np.ndarray and value.dtype == np.float64 and value.flags.carray:
        return value
    return _contiguous(_numbers(what, value, "biuf", "real numbers"), np.float64)


def integers(what: str, value: Any) -> Integers:
    """Likewise for a list of indices, which may be stored as floats."""
    array = _numbers(what, value, "biuf", "whole numbers")
    if array.dtype.kind == "f" and not (np.isfinite(array) & (array == np.rint(array))).all():
        raise InputError(f"`{what}` must hold whole numbers")
    return _contiguous(flat(what, array), np.int64)


def flat(what: str, array: NDArray[Any]) -> NDArray[Any]:
    """The array, which must be a list of numbers."""
    if array.ndim != 1:
        raise InputError(f"`{what}` must have one axis, not the shape {list(array.shape)}")
    return array


def _indices(array: NDArray[Any]) -> Indices:
    if array.dtype != np.int32:
        array = array.clip(-1, 2**31 - 1)
    return _contiguous(array, np.int32).view(np.uint32)


def is_sparse(value: Any) -> bool:
    """Whether this is a matrix of SciPy's, which need not be installed."""
    return hasattr(value, "tocsr")


def stack(what: str, value: Any) -> Stack:
    """A dense array, a sparse matrix, or a list of matrices of either kind."""
    if type(value) is np.ndarray and not value.dtype.hasobject:
        return value.shape, [(floats(what, value), None)]
    if is_sparse(value):
        if value.ndim == 1:
            return stack(what, value.toarray())
        rows = value if value.ndim == 2 else value.reshape(-1, value.shape[-1])
        rows = rows.tocsr()
        indices = _indices(rows.indptr), _indices(rows.indices)
        return value.shape, [(floats(what, rows.data), indices)]
    listed = isinstance(value, list | tuple) or getattr(value, "dtype", None) == object
    if listed and any(getattr(item, "ndim", 0) == 2 for item in value):
        parts = [stack(what, item) for item in value]
        shapes = sorted({tuple(shape) for shape, _ in parts})
        if len(shapes) > 1:
            raise InputError(f"the matrices of `{what}` differ in shape: {shapes}")
        return (len(parts), *shapes[0]), [block for _, blocks in parts for block in blocks]
    array = floats(what, value)
    return array.shape, [(array, None)]


def columns(frame: Any) -> list[tuple[str, Column]]:
    """The titles and cells of a DataFrame or a dict of columns. A named index counts as columns."""
    pandas = optional("pandas")
    if not isinstance(frame, pandas.DataFrame):
        frame = pandas.DataFrame(frame.to_pandas() if hasattr(frame, "to_pandas") else frame)
    levels = [level for level in frame.index.names if level is not None and level not in frame]
    table: list[tuple[str, Column]] = []
    for title, column in (frame.reset_index(levels) if levels else frame).items():
        kind = column.dtype.kind if isinstance(column.dtype, np.dtype) else ""
        if kind == "i" or column.dtype == np.float64:
            cells = _contiguous(column.to_numpy(), np.int64 if kind == "i" else np.float64)
            table.append((name(title), cells))
        else:
            codes, names = pandas.factorize(column)
            texts = _ENCODER.encode([name(label) for label in names])
            table.append((name(title), (_contiguous(codes, np.int64), texts)))
    return table


def name(label: Any) -> str:
    """The name of a state or action. That of a tuple joins its parts with `|`."""
    if isinstance(label, tuple):
        return "|".join(map(name, label))
    whole = isinstance(label, float | np.floating) and float(label).is_integer()
    return str(int(label) if whole else label)


def _plain(key: str, value: Any, depth: int) -> Any:
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        if not math.isfinite(value):
            raise InputError(f"`{key}` must be a finite number, not {value}")
        return value
    if depth > 50:
        raise InputError(f"`{key}` is nested too deeply")
    if hasattr(value, "items"):
        return {name(k): _plain(name(k), v, depth + 1) for k, v in value.items()}
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, np.generic | np.ndarray):
        return _plain(key, value.tolist(), depth + 1)
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        return [_plain(key, item, depth + 1) for item in value]
    raise InputError(f"`{key}` cannot be a {type(value).__name__}")


def to_json(keys: Mapping[str, Any] | None) -> str:
    """Settings as JSON, without those that are None."""
    given = {k: _plain(k, v, 0) for k, v in keys.items() if v is not None} if keys else None
    return _ENCODER.encode(given) if given else "{}"


def source(value: Source) -> tuple[str | None, str | None]:
    """A path, or else the keys of a config."""
    return (None, to_json(value)) if isinstance(value, Mapping) else (os.fspath(value), None)


def states(what: str, value: Any, labels: Sequence[Any] | None) -> Any:
    """The names of one state or several, or a table of weights by name.

    A list of flags, or of floats for `start`, has an entry for each of `labels`.
    """
    if hasattr(value, "items"):
        return value
    one = isinstance(value, str) or not isinstance(value, Iterable)
    if one or (isinstance(value, tuple) and labels is not None and name(value) in labels):
        return [name(value)]
    items = list(value)
    flags = any(isinstance(item, bool | np.bool_) for item in items)
    weights = what == "start" and any(isinstance(item, float | np.floating) for item in items)
    if not (flags or weights):
        names = [name(item) for item in items]
        if len(set(names)) < len(names) and set(names) <= {"0", "1"}:
            raise InputError(
                f"`{what}` repeats a state. For an entry for each state, give True and False"
            )
        return names
    if labels is None:
        raise InputError(f"give `{what}` by the names of the states, whose order is not known yet")
    if len(items) != len(labels):
        raise InputError(f"`{what}` has {len(items)} entries, but there are {len(labels)} states")
    chosen = {name(label): item for label, item in zip(labels, items, strict=True) if item}
    return chosen if weights else list(chosen)


def model_keys(keys: Mapping[str, Any], labels: Sequence[Any] | None) -> str:
    """The keys of a model as JSON, with its states by name."""
    if not keys:
        return "{}"
    if len(keys) == 1 and keys.get("layout") in ("sas", "ass"):
        return f'{{"layout": "{keys["layout"]}"}}'
    keys = {key: value for key, value in keys.items() if value is not None}
    for key in keys.keys() & {"state_names", "action_names"}:
        keys[key] = [name(label) for label in keys[key]]
    if isinstance(keys.get("ignore"), str):
        keys["ignore"] = [keys["ignore"]]
    if isinstance(keys.get("columns"), Mapping):
        roles = keys["columns"].items()
        keys["columns"] = ",".join(
            f"{k}={v if isinstance(v, str) else '+'.join(v)}" for k, v in roles
        )
    for key in keys.keys() & {"start", "terminal"}:
        keys[key] = states(key, keys[key], keys.get("state_names", labels))
    return to_json(keys)


def threads(count: int | None) -> int:
    """The number of threads, where 0 stands for all cores."""
    if count is not None and not 1 <= count <= 1024:
        raise InputError(f"`threads` must be from 1 to 1024, not {count}")
    return count or 0
