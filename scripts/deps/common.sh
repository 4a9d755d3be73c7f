# Shared by the scripts that install dependencies. Everything fetched lives under $SERAC_DEPS, outside the checkout.
# shellcheck shell=bash

SERAC_DEPS=${SERAC_DEPS:-${XDG_CACHE_HOME:-$HOME/.cache}/serac}
mkdir -p "$SERAC_DEPS"

say() {
    echo "serac: $*" >&2
}

die() {
    say "$@"
    exit 1
}

# Installs those of the named Debian packages that are missing. Elsewhere it only names them.
debian_packages() {
    if ! command -v dpkg-query >/dev/null; then
        say "this is no Debian system; make sure that it has the likes of: $*"
        return
    fi
    local installed package missing=() as_root=()
    installed=$(dpkg-query -W -f='${Package} ${db:Status-Status}\n' "$@" 2>/dev/null || true)
    for package; do
        grep -qxF "$package installed" <<<"$installed" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    say "installing Debian packages: ${missing[*]}"
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends -o DPkg::Lock::Timeout=300 "${missing[@]}" >/dev/null
}

# library_packages Debian|conda-forge: that column of libraries.txt.
library_packages() {
    awk -v source="$1" '/^[^#]/ { print source == "Debian" ? $4 : $5 }' "$(dirname "${BASH_SOURCE[0]}")/libraries.txt"
}

# digest WORD...: a short name for a list, such as the packages of an environment.
digest() {
    sha256sum <<<"$*" | cut -c1-8
}

# need_command COMMAND PACKAGE...: installs the Debian packages unless the command is already there.
need_command() {
    command -v "$1" >/dev/null || debian_packages "${@:2}"
    command -v "$1" >/dev/null || die "$1 is needed and is not installed"
}

# verify FILE SHA256
verify() {
    echo "$2  $1" | sha256sum --check --status || die "$1 does not have the pinned checksum"
}

# provide NAME VERSION FUNCTION: unless $SERAC_DEPS/NAME holds that version, calls FUNCTION with the empty folder to
# fill, from a scratch folder. The version is recorded last, so an interrupted install starts again.
provide() {
    local folder=$SERAC_DEPS/$1
    (
        flock 9
        [[ $(cat "$folder/.version" 2>/dev/null) != "$2" ]] || exit 0
        say "installing $1 $2 in $folder"
        scratch=$(mktemp -d)
        trap 'rm -rf "$scratch"' EXIT
        rm -rf "$folder"
        mkdir -p "$folder"
        cd "$scratch" || exit 1
        "$3" "$folder"
        echo "$2" >"$folder/.version"
    ) 9>"$folder.lock"
}
