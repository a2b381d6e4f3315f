import pytest
from tones import quick_options, write_corpus

import doppio


@pytest.fixture(scope="session")
def shared(tmp_path_factory):
    """A folder with "corpus", and with "model" trained on it. Tests leave it as it is."""
    folder = tmp_path_factory.mktemp("shared")
    write_corpus(folder / "corpus", 60, seed=1)
    doppio.fit(folder / "corpus", folder / "model", threads=1, **quick_options(folder))
    return folder


@pytest.fixture(scope="session")
def model(shared):
    return doppio.Model(shared / "model")
