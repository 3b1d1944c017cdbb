#!/bin/sh
# Installs the Debian or Ubuntu packages that are missing: Qt's libraries and Python's venv, and
# with the argument fashion-mnist that dataset, or with wine what the tests for Windows need.
# A second argument, desktop, adds the programs that judge a menu entry.
# Other systems get what they need from the wheels.
set -eu
command -v apt-get >/dev/null || exit 0

# By library, not by package, since a package's name can differ from release to release.
libraries=$(PATH="$PATH:/sbin:/usr/sbin" ldconfig -p)
missing=
while read -r library package; do
    case $libraries in
        *"$library "*) ;;
        *) missing="$missing $package" ;;
    esac
done <<LIST
libGL.so.1 libgl1
libEGL.so.1 libegl1
libglib-2.0.so.0 libglib2.0-0
libfontconfig.so.1 libfontconfig1
libdbus-1.so.3 libdbus-1-3
libxkbcommon.so.0 libxkbcommon0
libxkbcommon-x11.so.0 libxkbcommon-x11-0
libX11.so.6 libx11-6
libX11-xcb.so.1 libx11-xcb1
libxcb-cursor.so.0 libxcb-cursor0
libxcb-icccm.so.4 libxcb-icccm4
libxcb-image.so.0 libxcb-image0
libxcb-keysyms.so.1 libxcb-keysyms1
libxcb-randr.so.0 libxcb-randr0
libxcb-render-util.so.0 libxcb-render-util0
libxcb-shape.so.0 libxcb-shape0
libxcb-shm.so.0 libxcb-shm0
libxcb-sync.so.1 libxcb-sync1
libxcb-util.so.1 libxcb-util1
libxcb-xfixes.so.0 libxcb-xfixes0
libxcb-xkb.so.1 libxcb-xkb1
LIST

python=${PYTHON:-python3}
if ! "$python" -c 'import ensurepip' 2>/dev/null; then
    missing="$missing $(basename "$python")-venv"
fi
if [ "${1:-}" = fashion-mnist ] && [ ! -d /usr/share/datasets/fashion-mnist ]; then
    missing="$missing dataset-fashion-mnist"
fi
if [ "${2:-}" = desktop ]; then
    command -v desktop-file-validate >/dev/null || missing="$missing desktop-file-utils"
    command -v update-mime-database >/dev/null || missing="$missing shared-mime-info"
    command -v gio >/dev/null || missing="$missing libglib2.0-bin"
fi
if [ "${1:-}" = wine ]; then
    command -v wine >/dev/null || missing="$missing wine wine64"
    command -v x86_64-w64-mingw32-ld >/dev/null || missing="$missing binutils-mingw-w64-x86-64"
    [ -d /usr/share/fonts/truetype/dejavu ] || missing="$missing fonts-dejavu-core"
fi
[ -n "$missing" ] || exit 0

echo "Installing:$missing"
as_root=
if [ "$(id -u)" != 0 ]; then
    # Without a terminal, nobody can type a password.
    if [ -t 0 ]; then as_root=sudo; else as_root="sudo -n"; fi
fi
# One unreachable package list must not stop the install.
$as_root apt-get update -qq || true
if ! $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq $missing >/dev/null; then
    echo "These packages could not be installed. Run this, then make again:" >&2
    echo "    sudo apt-get update && sudo apt-get install -y$missing" >&2
    exit 1
fi
