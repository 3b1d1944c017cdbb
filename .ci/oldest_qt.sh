#!/usr/bin/env bash
# The window's tests on the oldest PySide6 that pyproject.toml allows. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
oldest=$(sed -nE 's/.*"PySide6-Essentials>=([0-9.]+).*/\1/p' pyproject.toml)
beside=$(mktemp -d)
trap 'rm -rf "$beside"' EXIT

.venv/bin/uv pip install --quiet --python .venv/bin/python --target "$beside" \
    "PySide6-Essentials==$oldest"
export PYTHONPATH=$beside${PYTHONPATH:+:$PYTHONPATH}
unset PYTHONDONTWRITEBYTECODE
.venv/bin/python -c "import PySide6; assert PySide6.__version__ == '$oldest', PySide6.__version__"
[ $# -gt 0 ] || set -- -q -n 2 tests/gui
.venv/bin/pytest "$@"
