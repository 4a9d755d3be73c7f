#!/usr/bin/env bash
# scripts/build_wheel.sh BUILD_FOLDER OUTPUT_FOLDER makes a manylinux_2_28 wheel for x86-64. The compiler, glibc 2.28 and
# the libraries come from conda-forge, because Debian's need a newer glibc.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/deps/common.sh
source scripts/deps/common.sh

# zlib is there because the pkg-config files of others name it.
mapfile -t packages < <(library_packages conda-forge)
packages+=(gcc_impl_linux-64=12.4.0 sysroot_linux-64=2.28 python=3.10 pip zlib)
environment=manylinux-$(digest "${packages[@]}")

install_environment() {
    command -v micromamba >/dev/null || die "the wheel's tools come from conda-forge: put micromamba on the PATH"
    rmdir "$1"
    micromamba create --quiet --yes --override-channels --channel conda-forge --prefix "$1" "${packages[@]}"
}

provide "$environment" "${packages[*]}" install_environment
prefix=$SERAC_DEPS/$environment
build=$(realpath --canonicalize-missing "$1")/$environment
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

CC=$prefix/bin/x86_64-conda-linux-gnu-gcc PKG_CONFIG_LIBDIR=$prefix/lib/pkgconfig CMAKE_PREFIX_PATH=$prefix \
    "$prefix/bin/python" -m pip wheel --quiet --wheel-dir "$scratch" . \
    --config-settings "build-dir=$build" --config-settings cmake.define.SERAC_STATIC_CLI=OFF

LD_LIBRARY_PATH=$prefix/lib PATH=$SERAC_DEPS/venv/bin:$PATH \
    auditwheel repair --plat manylinux_2_28_x86_64 --only-plat --wheel-dir "$2" "$scratch"/*.whl 2>"$scratch/log" ||
    die "auditwheel failed: $(cat "$scratch/log")"
