#!/usr/bin/env bash
# scripts/lint.sh BUILD_FOLDER runs every linter and reports all that fail. scripts/lint.sh --fix formats instead.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/deps/common.sh
source scripts/deps/common.sh
need_command clang-format-14 clang-format-14
need_command clang-tidy-14 clang-tidy-14
need_command shellcheck shellcheck
PATH=$SERAC_DEPS/venv/bin:$PATH

mapfile -t c_files < <(find include src python tests examples bench -name '*.[ch]')
mapfile -t shell_files < <(find .ci/run scripts tests examples -name run -o -name '*.sh')

if [[ $1 == --fix ]]; then
    clang-format-14 -i "${c_files[@]}"
    ruff check --quiet --fix
    ruff format --quiet
    exit
fi

tidy() {
    # clang-tidy can only read the NEON kernels as code for aarch64, which takes a cross build.
    # json_parsers.c needs yyjson, which only its benchmark fetches.
    printf '%s\n' "${c_files[@]}" | grep '\.c$' | grep -v -e '_neon\.c$' -e '/json_parsers\.c$' |
        xargs -P "$(nproc)" -n 8 clang-tidy-14 --quiet -p "$1" 2>&1 |
        sed -E '/^[0-9]+ warnings? generated\.$/d'
}

failed=()
check() {
    echo "Checking $1"
    "${@:2}" || failed+=("$1")
}

check "the order of layers" python scripts/check_layers.py
check "with clang-format" clang-format-14 --dry-run --Werror "${c_files[@]}"
check "with ruff format" ruff format --quiet --check
check "with ruff" ruff check --quiet
check "with mypy" mypy --strict --no-error-summary
check "with shellcheck" shellcheck --external-sources "${shell_files[@]}"
check "with clang-tidy" tidy "$1"
((${#failed[@]} == 0)) || die "failed: $(printf '%s; ' "${failed[@]}")"
