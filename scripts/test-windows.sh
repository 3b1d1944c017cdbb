#!/usr/bin/env bash
# Runs the tests on Windows builds of Python and the wheels, through Wine, on Debian for x86-64.
# Arguments go to pytest. What it sets up is kept in .windows/, which can be deleted at any time.
set -euo pipefail
cd "$(dirname "$0")/.."
kept=$PWD/.windows
site=$kept/python/Lib/site-packages

# Later ones need icuuc.dll, which is part of Windows but not of Wine 8.
pyside=6.9.3
# The tests that need these frameworks are skipped; the rest are for checks and benchmarks.
left_out='tensorflow|keras|torch|transformers|tfrecord|mypy|ruff|import-linter|types-|uv=|PySide6'

export WINEPREFIX=$kept/wine WINEDEBUG=-all WINEPATH="Z:$kept/python;Z:$kept/python/Library/bin"
# Microsoft's runtimes for C and OpenMP, which come with Python, and no offers to download .NET or
# a browser. The mount manager only numbers the drives, and makes every stat three times as slow.
export WINEDLLOVERRIDES='ucrtbase,vcomp140=n,b;mscoree=;mshtml=;mountmgr.sys='
# Wine passes a variable of Qt on only with this prefix.
export WINEQT_QPA_PLATFORM=offscreen WINEQT_QPA_FONTDIR=Z:$kept/fonts
# Wine spells file names in the locale's encoding.
export LC_ALL=C.UTF-8
unset DISPLAY WAYLAND_DISPLAY PYTHONPATH PYTHONHOME PYTHONDONTWRITEBYTECODE

stop() {
    echo "$1" >&2
    exit 1
}

install_python() {
    command -v micromamba >/dev/null ||
        stop "micromamba is missing. It fetches Python for Windows: install it, then run this again."
    rm -rf "$kept/python"
    micromamba create --quiet --yes --prefix "$kept/python" --platform win-64 \
        --override-channels --channel conda-forge python=3.11
    # Wheels built with Rust take their random numbers from this library, which Wine 8 lacks.
    printf 'EXPORTS\nProcessPrng = advapi32.SystemFunction036\n' >"$kept/bcryptprimitives.def"
    x86_64-w64-mingw32-ld --shared -e 0 "$kept/bcryptprimitives.def" \
        -o "$kept/python/bcryptprimitives.dll"
}

install_wheels() {
    "${PYTHON:-python3}" -m venv "$kept/tools"
    "$kept/tools/bin/pip" install --quiet --constraint requirements-dev.txt uv
    echo "$1" | "$kept/tools/bin/uv" pip install --quiet --python "$kept/tools/bin/python" \
        --python-platform x86_64-pc-windows-msvc --python-version 3.11 --only-binary :all: \
        --target "$site" --requirement -
    printf '../../../../%s\n' core gui resources >"$site/npylens.pth"
    # The clock of Windows ticks 64 times a second. On Wine's finer one, Dask never ends its start.
    cat >"$site/sitecustomize.py" <<'PYTHON'
import functools, time
time.time = functools.partial(lambda exact: int(exact() * 64) / 64, time.time)
PYTHON
    echo "$1" >"$site/installed.txt"
}

[ "$(uname -sm)" = "Linux x86_64" ] || stop "This needs Linux on x86-64. On Windows, run pytest."
scripts/system-packages.sh wine
command -v wine >/dev/null || stop "Wine is missing. Install it, then run this again."
mkdir -p "$kept"
[ -f "$kept/python/bcryptprimitives.dll" ] || install_python
wheels=$(grep -Ev "^($left_out)" requirements-dev.txt && echo "PySide6-Essentials==$pyside")
[ "$wheels" = "$(cat "$site/installed.txt" 2>/dev/null)" ] || install_wheels "$wheels"

if [ ! -f "$WINEPREFIX/ready" ]; then
    wine winecfg -v win10 >/dev/null 2>&1
    touch "$WINEPREFIX/ready"
fi

# Qt takes the first font that it finds, so it gets only the one that Debian would choose.
mkdir -p "$kept/fonts"
cp -u /usr/share/fonts/truetype/dejavu/DejaVuSans{,-Bold}.ttf "$kept/fonts"
# An empty drive, for the test that opens a drive's root.
export NPYLENS_TEST_DRIVE=T:
mkdir -p "$kept/drive"
ln -sfn "$kept/drive" "$WINEPREFIX/dosdevices/t:"

[ $# -gt 0 ] || set -- -q -rfEs -n 2 tests/core tests/gui
# Python cannot start on Wine's handles for a terminal or a file, so it gets pipes.
wine "$kept/python/python.exe" -m pytest -o cache_dir=.windows/pytest -o timeout=900 "$@" \
    </dev/null 2>&1 | cat
