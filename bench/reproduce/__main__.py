"""Repeat the experiments of the NLExp and eigen-search papers, beside their published figures."""

import warnings

import unbraid
from bench import beamforming
from bench.harness import RESULTS, parser
from bench.reproduce import nlexp_paper, pictures


def main() -> None:
    n_runs = 10 if parser(__doc__).parse_args().quick else 200
    # As in the paper, a run that does not converge counts with what it reached.
    warnings.simplefilter("ignore", unbraid.ConvergenceWarning)
    picture = RESULTS / "nlexp-figures.png"
    pictures.draw(nlexp_paper.figure_1(), nlexp_paper.figure_2(n_runs), picture)
    nlexp_paper.table_1(n_runs)
    nlexp_paper.random_windows(n_runs)
    beamforming.reproduce()
    print(f"\nFigures 1 and 2 are drawn in {picture}")


if __name__ == "__main__":
    main()
