"""JADE and SOBI against the R package JADE, and one constrained source against FastICA.

Where no R on the path has the package, it is installed from conda-forge into build/ with
micromamba, mamba or conda. Failing that, the peer is a plain NumPy JADE, and the table says so.
"""

import shutil
import subprocess
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.decomposition import FastICA

import unbraid
from bench import datasets
from bench.harness import Table, Timed, best_of, parser
from bench.plain_jade import plain_jade
from unbraid.constraints import Band, Reference
from unbraid.metrics import msir

R_PREFIX = datasets.ROOT / "build" / "r-jade"
# Times the fit alone, and writes its unmixing matrix.
R_PROGRAM = """
suppressMessages(library(JADE))
given <- commandArgs(TRUE)
X <- matrix(readBin(given[1], "double", file.size(given[1]) / 8), as.integer(given[2]))
seconds <- system.time(fit <- CALL)[["elapsed"]]
writeBin(c(seconds, fit$W), given[1])
"""
FPZ, EEG64_RATE = 22, 160


def find_r() -> str | None:
    """An Rscript that has the package."""
    own = R_PREFIX / "bin" / "Rscript"
    installer = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    system = shutil.which("Rscript")
    if (
        system
        and not subprocess.run([system, "-e", "library(JADE)"], capture_output=True).returncode
    ):
        return system
    if installer and not own.exists():
        print(f"Installing R and its package JADE into {R_PREFIX}")
        channel = ["--override-channels", "--channel", "conda-forge"]
        subprocess.run([installer, "create", "-qy", "--prefix", R_PREFIX, *channel, "r-jade"])
    return str(own) if own.exists() else None


def r_fit(rscript: str, call: str, X: datasets.Array) -> Timed:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "values"
        X.T.tofile(path)
        program = Path(folder) / "jade.R"
        program.write_text(R_PROGRAM.replace("CALL", call))
        subprocess.run([rscript, program, path, str(len(X))], check=True)
        values = np.fromfile(path)
    return Timed(values[0], values[1:].reshape(X.shape[1], -1).T)


def against_r(quick: bool) -> None:
    rscript = find_r()
    table = Table(
        "jade",
        "Against " + ("the R package JADE" if rscript else "plain NumPy (R was not found)"),
        {"case": "<12", "method": "<8", "seconds": ".4f", "peer s": ".2f", "ratio": ".0f"}
        | {"MSIR dB": ".2f", "peer dB": ".2f"},
    )
    for n_sources, n_samples in [(16, 20_000), (32, 30_000)][: 1 if quick else 2]:
        X, mixing, _ = datasets.mix(datasets.laplace(n_sources, n_samples))
        peer = (
            r_fit(rscript, "JADE(X, maxiter = 1000)", X)
            if rscript
            else best_of(partial(plain_jade, X))
        )
        for method in ("jade", "jade-ae"):
            seconds, model = best_of(partial(unbraid.fit, X, method=method))
            quality = msir(model.components_ @ mixing), msir(peer.result @ mixing)
            case = f"{n_sources} x {n_samples:,}"
            table.add(case, method, seconds, peer.seconds, peer.seconds / seconds, *quality)
    if rscript:
        X, mixing, _ = datasets.mix(datasets.autoregressive(np.linspace(-0.9, 0.9, 16), 100_000))
        peer = r_fit(rscript, "SOBI(X, k = 12, maxiter = 1000)", X)
        lags = {"lags": list(range(1, 13))}
        seconds, model = best_of(partial(unbraid.fit, X, method="sobi", method_params=lags))
        quality = msir(model.components_ @ mixing), msir(peer.result @ mixing)
        table.add("16 x 100,000", "sobi", seconds, peer.seconds, peer.seconds / seconds, *quality)


def against_fastica() -> None:
    X = datasets.eeg64().astype(np.float32)
    with warnings.catch_warnings(action="ignore"):
        peer = best_of(partial(FastICA(whiten_solver="eigh", random_state=0).fit_transform, X))
    table = Table(
        "extraction",
        "One source from EEG-64 against scikit-learn's whole FastICA (float32, eigh)",
        {"constraint": "<20", "seconds": ".3f", "peer s": ".2f", "ratio": ".1f"}
        | {"correlation with the peer's": ".3f"},
    )
    constraints: dict[str, Reference | Band] = {
        "Reference on Fpz": Reference(X[:, FPZ]),
        "Band 20-60 Hz": Band(20, 60, EEG64_RATE),
    }
    for name, constraint in constraints.items():
        seconds, model = best_of(partial(unbraid.fit, X, constraints=[constraint]))
        agreement = np.abs(model.transform(X).T @ peer.result).max() / len(X)
        table.add(name, seconds, peer.seconds, peer.seconds / seconds, agreement)


def main() -> None:
    quick = parser(__doc__).parse_args().quick
    against_r(quick)
    if (datasets.data_dir() / "eeg").is_dir():
        against_fastica()
    else:
        print("\nEEG-64 is skipped: set UNBRAID_DATA to the folder of real recordings")


if __name__ == "__main__":
    main()
