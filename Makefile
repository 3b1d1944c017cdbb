PYTHON ?= python3
BIN := .venv/bin
BENCHMARKS := $(filter-out benchmarks/harness.py,$(wildcard benchmarks/*.py))

# Packages are compiled on first import. Without the cache, every test process would do it again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-windows lint bench system

run: .venv/installed
	$(BIN)/npylens-gui --sample

test: .venv/installed-dev
	$(BIN)/pytest -q -n 2

# Through Wine. For some tests only: make test-windows ARGS="-q tests/core/storage"
test-windows:
	@PYTHON=$(PYTHON) scripts/test-windows.sh $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Every benchmark runs, even after one has missed its target.
bench: export QT_QPA_PLATFORM ?= $(if $(DISPLAY)$(WAYLAND_DISPLAY),,offscreen)
# Offscreen, Qt warns about size hints for every window, which would bury the table.
bench: export QT_LOGGING_RULES ?= default.warning=false
bench: .venv/installed-dev
	@scripts/system-packages.sh fashion-mnist
	@failed=0; for file in $(BENCHMARKS); do $(BIN)/python $$file || failed=1; done; exit $$failed

system:
	@PYTHON=$(PYTHON) scripts/system-packages.sh

$(BIN)/pip: | system
	@$(PYTHON) -c 'import sys; sys.version_info < (3, 11) and sys.exit("npylens needs Python 3.11 or later. Name one, as in: make run PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

# uv unpacks these 4 GB five times as fast. pip goes first, since only it reads the settings that
# may point to a CPU build of PyTorch.
.venv/installed-dev: pyproject.toml requirements-dev.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --no-compile --no-deps --constraint requirements-dev.txt uv torch
	$(BIN)/uv pip install --quiet --python $(BIN)/python --requirement requirements-dev.txt --editable .
	@touch $@ .venv/installed
