"""The model file, as docs/model-file.md describes it, and the export to EEGLAB."""

import json
from typing import TYPE_CHECKING, Any

import numpy as np

from unbraid._atomic import PathLike, atomic_path

if TYPE_CHECKING:
    from unbraid._model import Model

FORMAT = "unbraid-model"
VERSION = 1

_ARRAYS = ("components", "mixing", "mean", "explained_variance_ratio", "history")
_HEADER_TYPES: dict[str, Any] = {
    "method": str,
    "rank": int,
    "n_samples": int,
    "stop_reason": str,
    "compromises": list,
    "channel_names": list | None,
}


def write_model(model: "Model", path: PathLike) -> None:
    header = {"format": FORMAT, "version": VERSION, "metadata": model.metadata}
    header |= {name: getattr(model, f"{name}_") for name in _HEADER_TYPES}
    try:
        text = json.dumps(header)
    except TypeError as error:
        raise ValueError(f"the model's metadata must be JSON-safe: {error}") from None
    arrays = {name: getattr(model, f"{name}_") for name in _ARRAYS}
    with atomic_path(path) as temporary, temporary.open("wb") as file:
        np.savez(file, header=np.array(text), **arrays)


def read_model_fields(path: PathLike) -> dict[str, Any]:
    """The fields of the `Model` in a file."""
    entries = _read_archive(path)
    header = _parse_header(entries)
    if header.get("format") != FORMAT:
        raise ValueError(f"{path} is not an unbraid model: it has no model header")
    version = header.get("version")
    if isinstance(version, int) and version > VERSION:
        raise ValueError(
            f"{path} is a model file of version {version}, and this unbraid reads up to "
            f"version {VERSION}: upgrade unbraid"
        )
    if fault := _header_fault(header) or _array_fault(entries, header):
        raise ValueError(f"{path} is a damaged model file: {fault}")
    fields = {f"{name}_": header.get(name) for name in _HEADER_TYPES}
    fields |= {f"{name}_": entries[name] for name in _ARRAYS}
    return fields | {"metadata": header["metadata"]}


def write_eeglab(model: "Model", path: PathLike) -> None:
    from scipy.io import savemat

    if np.iscomplexobj(model.components_):
        raise ValueError("EEGLAB takes real data only, but the model is complex")
    variables = {
        "icaweights": model.components_,
        "icasphere": np.eye(model.n_channels_),
        "icawinv": model.mixing_,
    }
    if model.channel_names_ is not None:
        variables["labels"] = np.array(model.channel_names_, dtype=object)
    with atomic_path(path) as temporary, temporary.open("wb") as file:
        savemat(file, variables)


def _read_archive(path: PathLike) -> dict[str, Any]:
    with open(path, "rb") as file:
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
                return {name: archive[name] for name in ("header", *_ARRAYS) if name in archive}
        # zipfile, zlib and NumPy's header parser each have their own ways to fail on damage.
        except Exception as error:
            raise ValueError(f"{path} is damaged or is not an unbraid model: {error}") from error


def _parse_header(entries: dict[str, Any]) -> dict[str, Any]:
    try:
        header = json.loads(str(entries.get("header", "")))
    except ValueError:
        return {}
    return header if isinstance(header, dict) else {}


def _header_fault(header: dict[str, Any]) -> str | None:
    for name, kind in (_HEADER_TYPES | {"version": int, "metadata": dict}).items():
        if not isinstance(header.get(name), kind):
            return f"the header's {name} is missing or of the wrong type"
    return None


def _array_fault(entries: dict[str, Any], header: dict[str, Any]) -> str | None:
    for name in _ARRAYS:
        array = entries.get(name)
        if not isinstance(array, np.ndarray) or array.dtype.kind not in "fc" or array.ndim == 0:
            return f"{name} is missing or is not an array of numbers"
    k, n = len(entries["components"]), len(entries["mean"])
    shapes = ((k, n), (n, k), (n,), (k,), (len(entries["history"]), 2))
    for name, shape in zip(_ARRAYS, shapes, strict=True):
        if entries[name].shape != shape:
            return f"{name} has shape {entries[name].shape}, not {shape}"
    for name in ("components", "mixing", "mean"):
        if not np.isfinite(entries[name]).all():
            return f"{name} holds NaN or infinity"
    names = header.get("channel_names")
    if names is not None and (len(names) != n or not all(isinstance(x, str) for x in names)):
        return f"channel_names is not a list of {n} names"
    return None
