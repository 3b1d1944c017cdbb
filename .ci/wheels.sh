#!/usr/bin/env bash
# Every plain dependency has wheels for each of these systems, so that nobody needs a compiler.
set -euo pipefail
cd "$(dirname "$0")/.."
export MACOSX_DEPLOYMENT_TARGET=14.0

for system in x86_64-manylinux_2_28 aarch64-manylinux_2_31 x86_64-pc-windows-msvc aarch64-apple-darwin; do
    for python in 3.11 3.13; do
        chosen=$(.venv/bin/uv pip compile --quiet pyproject.toml --python .venv/bin/python \
            --python-platform $system --python-version $python --only-binary :all:)
        echo "Wheels for $system, Python $python: all, with $(grep '^pyside6-ess' <<<"$chosen")"
    done
done
