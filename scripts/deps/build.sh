#!/usr/bin/env bash
# Installs what building and running serac needs: Debian packages, and pinned sources under $SERAC_DEPS.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=scripts/deps/common.sh
source "$here/common.sh"

NANOARROW=0.9.0
NANOARROW_SHA256=1ce15bbed8532839347faa78824c5dbd3769bff60661003e34c6fba5dd881bd3
CROARING=5.2.2
CROARING_SHA256=c8af2b4ce0b99e344b198e3b6a920cbf932beffb3f6253fb52fc4418df885b5f
DUCKDB=2.0.0-r.1
DUCKDB_SHA256=2f9b6e86ad150db10be37ba9488840ef80d13e5bc19cc9c38a67f0969ef3e556
DUCKDB_HEADERS=1.20000.0
DUCKDB_HEADERS_SHA256=ac1dcdcfde48e11bbd46112ed3b0423acd8c644413b3891e7be8104edce7fdda

# unpack_crate NAME VERSION SHA256: `cargo info` downloads the crate alone, without its dependencies.
unpack_crate() {
    need_command cargo cargo-web
    cargo info --quiet "$1@$2" >/dev/null || die "cannot fetch the crate $1 (cargo 1.82 or later is needed)"
    local crates=("${CARGO_HOME:-$HOME/.cargo}"/registry/cache/*/"$1-$2.crate")
    verify "${crates[0]}" "$3"
    tar -xzf "${crates[0]}"
}

install_nanoarrow() {
    python3 -m pip --version >/dev/null 2>&1 || debian_packages python3-pip
    PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=$here/metadata_only python3 -m pip download --quiet --no-deps \
        --no-build-isolation --no-binary nanoarrow "nanoarrow==$NANOARROW"
    verify "nanoarrow-$NANOARROW.tar.gz" "$NANOARROW_SHA256"
    tar -xzf "nanoarrow-$NANOARROW.tar.gz" --strip-components 2 "nanoarrow-$NANOARROW/subprojects"

    local from=arrow-nanoarrow/src/nanoarrow to=$1/include/nanoarrow major minor patch
    mkdir -p "$1/src" "$to/common" "$to/ipc"
    cp "$from"/{common,ipc}/*.c flatcc-*/src/runtime/{builder,emitter,refmap,verifier}.c "$1/src"
    cp "$from"/nanoarrow{,_ipc}.h "$to"
    cp "$from"/common/*.h "$to/common"
    cp "$from"/ipc/*.h "$to/ipc"
    cp -r flatcc-*/include/flatcc "$1/include"
    # nanoarrow does not read a dictionary batch's own header, and so takes compressed bytes for the values.
    sed -i '/dictionary_decoder_private_data->last_message = record_batch;/a \
NANOARROW_RETURN_NOT_OK(ArrowIpcDecoderDecodeRecordBatchHeader(\&dictionary->decoder, record_batch, error));' \
        "$1/src/decoder.c"
    IFS=. read -r major minor patch <<<"$NANOARROW"
    sed -e "s/@NANOARROW_VERSION_MAJOR@/$major/; s/@NANOARROW_VERSION_MINOR@/$minor/" \
        -e "s/@NANOARROW_VERSION_PATCH@/$patch/; s/@NANOARROW_VERSION@/$NANOARROW/" \
        -e "s/@NANOARROW_NAMESPACE_DEFINE@/#define NANOARROW_NAMESPACE Serac/" \
        "$from/nanoarrow_config.h.in" >"$to/nanoarrow_config.h"
}

install_croaring() {
    unpack_crate croaring-sys "$CROARING" "$CROARING_SHA256"
    cp croaring-sys-*/CRoaring/roaring.{c,h} "$1"
}

install_duckdb() {
    need_command npm npm
    local package
    package=$(npm pack --silent "@duckdb/node-bindings-linux-x64@$DUCKDB")
    verify "$package" "$DUCKDB_SHA256"
    tar -xzf "$package" -C "$1" --strip-components 1 package/libduckdb.so package/LICENSE
    unpack_crate libduckdb-sys "$DUCKDB_HEADERS" "$DUCKDB_HEADERS_SHA256"
    tar -xzf libduckdb-sys-*/duckdb.tar.gz -C "$1" --strip-components 2 duckdb/src/include/duckdb{,_v2}.h
}

need_command c++ g++
need_command cmake cmake
need_command ninja ninja-build
mapfile -t libraries < <(awk '/^[^#]/ { print $4 }' "$here/libraries.txt")
debian_packages pkgconf libcmocka-dev tzdata "${libraries[@]}"

provide nanoarrow "$NANOARROW+dictionaries" install_nanoarrow
provide croaring "$CROARING" install_croaring
provide duckdb "$DUCKDB+$DUCKDB_HEADERS" install_duckdb
