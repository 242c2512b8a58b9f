import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data_dir():
    """The folder of real recordings, which are not part of the repository."""
    folder = os.environ.get("UNBRAID_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("needs the real recordings: set UNBRAID_DATA to their folder")
    return Path(folder)
