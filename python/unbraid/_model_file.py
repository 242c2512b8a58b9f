"""The model file, as docs/model-file.md describes it, and the export to EEGLAB."""

import json
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from unbraid._atomic import PathLike, atomic_path

if TYPE_CHECKING:
    from unbraid._model import Model

FORMAT = "unbraid-model"
ROOM_FORMAT = "unbraid-room-model"
VERSION = 1
LARGEST_EEG_VOLTS = 1e-2
"""No EEG is larger in volts, and none is this small in microvolts."""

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
    header["source_models"] = model.source_models_
    arrays = {name: getattr(model, f"{name}_") for name in _ARRAYS}
    write_entries(path, header, arrays | {"left_out": model.left_out_})


def write_entries(path: PathLike, header: dict[str, Any], arrays: dict[str, Any]) -> None:
    try:
        text = json.dumps(header)
    except TypeError as error:
        raise ValueError(f"the model's metadata must be JSON-safe: {error}") from None
    with atomic_path(path) as temporary, temporary.open("wb") as file:
        np.savez(file, header=np.array(text), **arrays)


def format_of(path: PathLike) -> Any:
    return _parse_header(_read_archive(path, ())).get("format")


def read_entries(
    path: PathLike, kind: str, newest: int, names: Sequence[str]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The header and the named arrays of a file in the format `kind`."""
    entries = _read_archive(path, names)
    header = _parse_header(entries)
    if header.get("format") not in (FORMAT, ROOM_FORMAT):
        raise ValueError(f"{path} is not an unbraid model: it has no model header")
    if header["format"] != kind:
        kinds = ["a room's model", "an instantaneous model"]
        found, wanted = kinds if kind == FORMAT else kinds[::-1]
        raise ValueError(f"{path} is {found}, where {wanted} is needed")
    version = header.get("version")
    if isinstance(version, int) and version > newest:
        raise ValueError(
            f"{path} is a model file of version {version}, and this unbraid reads up to "
            f"version {newest}: upgrade unbraid"
        )
    return header, entries


def read_model_fields(path: PathLike) -> dict[str, Any]:
    """The fields of the `Model` in a file."""
    header, entries = read_entries(path, FORMAT, VERSION, ("left_out", *_ARRAYS))
    # The first release wrote neither.
    left_out = entries.get("left_out", np.empty((0, 2), np.int64))
    source_models = header.setdefault("source_models", [])
    if fault := _header_fault(header) or _array_fault(entries, header) or _span_fault(left_out):
        raise ValueError(f"{path} is a damaged model file: {fault}")
    fields = {f"{name}_": header.get(name) for name in _HEADER_TYPES}
    fields |= {f"{name}_": entries[name] for name in _ARRAYS}
    fields |= {"left_out_": left_out, "source_models_": source_models}
    return fields | {"metadata": header["metadata"]}


def write_eeglab(model: "Model", path: PathLike, unit: str | None) -> None:
    from scipy.io import savemat

    if np.iscomplexobj(model.components_):
        raise ValueError("EEGLAB takes real data only, but the model is complex")
    microvolts = _microvolts(model, unit)
    variables = {
        "icaweights": model.components_ / microvolts,
        "icasphere": np.eye(model.n_channels_),
        "icawinv": model.mixing_ * microvolts[:, None],
    }
    if model.channel_names_ is not None:
        variables["labels"] = np.array(model.channel_names_, dtype=object)
    with atomic_path(path) as temporary, temporary.open("wb") as file:
        savemat(file, variables)


def _microvolts(model: "Model", unit: str | None) -> Any:
    """How many microvolts each channel's unit is. EEGLAB holds its data in those."""
    from unbraid.io.units import conversion

    if unit is not None and conversion(unit, "µV") is None:
        raise ValueError(f"the unit must be one of voltage, such as 'V' or 'uV', not {unit!r}")
    units = model.metadata.get("channel_units") if unit is None else [unit] * model.n_channels_
    if units and any(units):
        return np.array([conversion(each, "µV") or 1.0 for each in units])
    in_volts = np.abs(model.mixing_).max() < LARGEST_EEG_VOLTS
    if in_volts:
        message = "the model has no unit, and its size says volts; pass unit= to state it"
        warnings.warn(message, stacklevel=4)
    return np.full(model.n_channels_, 1e6 if in_volts else 1.0)


def _read_archive(path: PathLike, names: Sequence[str]) -> dict[str, Any]:
    with open(path, "rb") as file:
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
                return {name: archive[name] for name in ("header", *names) if name in archive}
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
    for name, kind in (
        _HEADER_TYPES | {"version": int, "metadata": dict, "source_models": list}
    ).items():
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


def _span_fault(spans: Any) -> str | None:
    if isinstance(spans, np.ndarray) and spans.dtype.kind in "iu" and spans.shape[1:] == (2,):
        return None
    return "left_out is not a list of spans"
