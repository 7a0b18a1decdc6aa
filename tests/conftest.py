import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def reference_data():
    """A folder with `uci/`, `wild/` and `suites/`: public files that the project does not ship."""
    if not os.environ.get("XBMAD_TEST_DATA"):
        pytest.skip("XBMAD_TEST_DATA does not name a folder with the public data files")
    return Path(os.environ["XBMAD_TEST_DATA"]).resolve()


@pytest.fixture(autouse=True)
def no_outside_world(monkeypatch, tmp_path_factory):
    """An empty mirror and cache, so that no test reaches UCI or the user's downloads."""
    monkeypatch.setenv("XBMAD_MIRROR", str(tmp_path_factory.mktemp("mirror")))
    monkeypatch.setenv("XBMAD_CACHE", str(tmp_path_factory.mktemp("cache")))
