import os

import pytest


@pytest.fixture(autouse=True)
def offline(private_folders, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HOME", os.environ["XDG_CACHE_HOME"])
