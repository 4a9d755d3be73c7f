#!/usr/bin/env bash
# Installs what building and running serac needs: Debian's packages, and the pinned sources.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=scripts/deps/common.sh
source "$here/common.sh"

need_command c++ g++
need_command cmake cmake
need_command ninja ninja-build
mapfile -t libraries < <(library_packages Debian)
debian_packages pkgconf libcmocka-dev tzdata "${libraries[@]}"
"$here/fetch.sh"
