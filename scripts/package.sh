#!/usr/bin/env bash
# scripts/package.sh BUILD_FOLDER OUTPUT_FOLDER makes a tarball, a .deb and a source package.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/deps/common.sh
source scripts/deps/common.sh
debian_packages dpkg-dev file
PATH=$SERAC_DEPS/venv/bin:$PATH

build=$(realpath "$1")
mkdir -p "$2"
output=$(realpath "$2")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# The tarball carries the linked libraries, but for the C and C++ runtimes.
name=$("$build/serac" --version | tr ' ' -)-linux-$(uname -m)
cmake --install "$build" --prefix "$scratch/$name" >/dev/null
ldd "$build/libserac.so" | awk '$2 == "=>" && $1 !~ /^lib(c|m|dl|pthread|gcc_s|stdc\+\+)\.so/ { print $3 }' |
    xargs cp --dereference --target-directory "$scratch/$name/lib/serac"
tar -czf "$output/$name.tar.gz" -C "$scratch" --owner 0 --group 0 "$name"

cpack --config "$build/CPackConfig.cmake" -B "$scratch/deb" >/dev/null
cp "$scratch"/deb/*.deb "$output"

python -m build --no-isolation --sdist --outdir "$output" >/dev/null
