"""The model file: safetensors, whose one metadata entry is JSON. Nothing in it is ever run.

The JSON mirrors the dataclasses of `model`, with each array replaced by the name of a tensor. Reading
follows their annotations, so a file can hold only what they allow.
"""

import dataclasses
import hashlib
import json
import math
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from .data.atomic import replacing
from .data.paths import PathLike
from .model import Record

FORMAT_VERSION = 1
METADATA_KEY = "quickspot"
MAX_BYTES = 1 << 28
# Parts may share a tensor in the file, but each gets its own copy in the core.
MAX_LOADED_BYTES = 1 << 30

Tensors = dict[str, NDArray[Any]]


def write_model(path: PathLike, record: Record) -> None:
    tensors: Tensors = {}
    content = _encode(record, tensors)
    header = {"version": FORMAT_VERSION, "sha256": _digest(content, tensors), "content": content}
    with replacing(path) as temporary:
        temporary.write_bytes(save(tensors, {METADATA_KEY: json.dumps(header, allow_nan=False)}))


def read_model(path: Path) -> Record:
    """Raises `ValueError` with the cause alone; the caller names the file."""
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"it is larger than {MAX_BYTES >> 20} MB, which no quickspot model is")
    with path.open("rb") as start:
        if start.read(5) == b"<?xml":
            raise ValueError("it is XML, perhaps an OpenCV cascade, and not a quickspot model")
    try:
        with safe_open(path, "numpy") as file:
            header = json.loads((file.metadata() or {})[METADATA_KEY])
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not a dict)
        version, digest, content = header["version"], header["sha256"], header["content"]
    except (SafetensorError, KeyError, TypeError, ValueError, RecursionError) as error:
        raise ValueError(f"it is cut off, damaged or not a quickspot model ({error})") from None
    if version != FORMAT_VERSION:
        raise ValueError(
            f"it has format version {version!r}, and this quickspot reads {FORMAT_VERSION}: upgrade quickspot"
        )
    if digest != _digest(content, tensors):
        raise ValueError("it is damaged: its checksum does not match")
    record: Record = _decode(content, Record, tensors, "model")
    if _loaded_bytes(record) > MAX_LOADED_BYTES:
        raise ValueError(
            f"it needs more than {MAX_LOADED_BYTES >> 20} MB of memory, which no quickspot model does"
        )
    return record


def _loaded_bytes(value: object) -> int:
    if isinstance(value, np.ndarray):
        return value.nbytes
    parts = (
        vars(value).values() if dataclasses.is_dataclass(value) else value if isinstance(value, tuple) else ()
    )
    return sum(map(_loaded_bytes, parts))


def _digest(content: object, tensors: Tensors) -> str:
    digest = hashlib.sha256(json.dumps(content).encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(f"{name} {tensor.dtype.name} {tensor.shape}".encode() + tensor.tobytes())
    return digest.hexdigest()


def _encode(value: Any, tensors: Tensors) -> object:
    if isinstance(value, np.ndarray):
        # Named by content, so that stages which share a classifier store it once.
        name = _digest(None, {"": value})[:16]
        tensors[name] = np.ascontiguousarray(value)
        return name
    if dataclasses.is_dataclass(value):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        return {"kind": type(value).__name__} | {
            name: _encode(part, tensors) for name, part in fields.items()
        }
    if isinstance(value, tuple):
        return [_encode(part, tensors) for part in value]
    return value


def _decode(value: Any, kind: Any, tensors: Tensors, place: str) -> Any:
    origin, parts = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        name = value.get("kind") if isinstance(value, dict) else type(value).__name__
        return _decode(value, next((p for p in parts if p.__name__ == name), parts[0]), tensors, place)
    if origin is tuple and isinstance(value, list):
        kinds = parts[:1] * len(value) if parts[-1] is ... else parts
        if len(kinds) == len(value):
            return tuple(_decode(*pair, tensors, place) for pair in zip(value, kinds, strict=True))
    elif dataclasses.is_dataclass(kind) and isinstance(kind, type) and isinstance(value, dict):
        hints = get_type_hints(kind)
        if value.get("kind") == kind.__name__ and value.keys() == {"kind", *hints}:
            return kind(**{name: _decode(value[name], hint, tensors, name) for name, hint in hints.items()})
    elif origin in (np.ndarray, NDArray) and isinstance(value, str):
        element = (get_args(parts[-1]) or parts)[-1]
        if value in tensors and tensors[value].dtype == element:
            return tensors[value]
    elif kind is float:
        if type(value) in (int, float) and -math.inf < value < math.inf:
            return value
    elif kind in (int, bool, str, NoneType) and type(value) is kind:
        return value
    raise ValueError(f"it is damaged: its {place} is not what the format allows")
