#!/usr/bin/env bash
# Installs the Python environment of the tests, linters and benchmarks in $SERAC_DEPS/venv.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=scripts/deps/common.sh
source "$here/common.sh"

UV=0.13.15

install_environment() {
    python3 -c 'import ensurepip' 2>/dev/null || debian_packages python3-venv
    python3 -m venv "$1"
    "$1/bin/pip" install --quiet "uv==$UV"
}

provide venv "uv-$UV" install_environment

venv=$SERAC_DEPS/venv
if ! cmp -s "$here/requirements.txt" "$venv/requirements.txt"; then
    say "installing the Python packages of scripts/deps/requirements.txt in $venv"
    "$venv/bin/uv" pip install --quiet --python "$venv/bin/python" --requirement "$here/requirements.txt"
    cp "$here/requirements.txt" "$venv"
fi

# The package's extension module is compiled against these.
python3 -c 'import os, sys, sysconfig; sys.exit(not os.path.exists(sysconfig.get_path("include") + "/Python.h"))' ||
    debian_packages python3-dev
