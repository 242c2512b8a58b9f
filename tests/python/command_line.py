"""What the tests of the command line share."""

import json

import numpy as np

from unbraid.cli import run


class Unbraid:
    """Runs commands in this process."""

    def __init__(self, capsys):
        self._capsys = capsys

    def text(self, *arguments):
        status = run(list(map(str, arguments)))
        printed = self._capsys.readouterr()
        assert status == 0, printed.err
        return printed.out

    def json(self, *arguments):
        return json.loads(self.text(*arguments, "--json"))

    def error(self, *arguments):
        """The one line of a refusal."""
        status = run(list(map(str, arguments)))
        printed = self._capsys.readouterr()
        assert (status, printed.out) == (2, "")
        (line,) = printed.err.splitlines()
        return line


def correlations(estimated, true):
    """True signals × estimates, without sign."""
    estimated, true = (np.reshape(x, (len(x), -1)) for x in (estimated, true))
    return np.abs(np.corrcoef(true.T, estimated.T)[: true.shape[1], true.shape[1] :])
