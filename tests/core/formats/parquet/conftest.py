import os

import pytest


@pytest.fixture(autouse=True)
def offline(private_folders, monkeypatch):
    # Not HF_HUB_OFFLINE, which is read once, and would keep later tests from their models.
    monkeypatch.setenv("HF_DATASETS_OFFLINE", "1")
    monkeypatch.setenv("HF_HOME", os.environ["XDG_CACHE_HOME"])
