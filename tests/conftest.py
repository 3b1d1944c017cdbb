import os
import sys
from pathlib import Path

import hypothesis
import pytest

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
# Each test has a cache of its own, but a model is downloaded once.
os.environ.setdefault("HF_HUB_CACHE", str(Path.home() / ".cache" / "huggingface" / "hub"))

hypothesis.settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=60,
    deadline=None,
    database=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("quick")

# `make test-windows` installs none of these. Anywhere else, a missing one is a failure.
FRAMEWORKS = {
    "tensorflow": "TensorFlow",
    "tensorflow_datasets": "TensorFlow",
    "keras": "TensorFlow",
    "torch": "PyTorch",
    "transformers": "PyTorch",
}


def skip_for_missing_framework(report, error, path):
    while error and sys.platform == "win32":
        if isinstance(error, ModuleNotFoundError) and error.name in FRAMEWORKS:
            report.outcome = "skipped"
            report.longrepr = str(path), 1, f"needs {FRAMEWORKS[error.name]}"
            break
        error = error.__cause__
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    return skip_for_missing_framework(report, call.excinfo and call.excinfo.value, item.path)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    report = yield
    failure = getattr(report, "call", None) and report.call.excinfo
    return skip_for_missing_framework(report, failure and failure.value, collector.path)


@pytest.fixture(autouse=True)
def private_folders(tmp_path, tmp_path_factory, monkeypatch):
    """Each test works in an empty folder, with its own settings, cache and documents."""
    home = tmp_path_factory.mktemp("home")
    unix = "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "XDG_DOCUMENTS_DIR"
    for name in *unix, "WIN_PD_OVERRIDE_LOCAL_APPDATA", "WIN_PD_OVERRIDE_PERSONAL":
        monkeypatch.setenv(name, str(home / name.lower()))
    monkeypatch.chdir(tmp_path)
