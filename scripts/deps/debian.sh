#!/usr/bin/env bash
# Installs the named Debian packages where they are missing.
set -euo pipefail
# shellcheck source=scripts/deps/common.sh
source "$(dirname "$0")/common.sh"

debian_packages "$@"
