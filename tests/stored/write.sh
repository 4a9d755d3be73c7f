#!/usr/bin/env bash
# tests/stored/write.sh PROGRAM stores a warehouse that this release wrote, with what its tables hold, as
# tests/stored/VERSION.tar.gz. Run it once for each release, and never again for that release.
set -euo pipefail
program=$(realpath "$1")
here=$(cd "$(dirname "$0")" && pwd)
version=$("$program" --version)
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
export HOME=$folder

# Tables hold absolute locations. These stay true in whichever folder the archive is unpacked.
cat >.serac.yaml <<'YAML'
catalog:
  default:
    uri: sqlite:////proc/self/cwd/warehouse/catalog.db
    warehouse: file:///proc/self/cwd/warehouse
YAML

"$program" --quiet sql -f "$here/write.sql" >/dev/null
echo '{"id": 1, "state": "new"}' | "$program" --quiet ingest db.streamed --key id
cp "$here/read.sql" .
"$program" --quiet sql -f read.sql --format jsonl >rows.jsonl
tar --owner=0 --group=0 -czf "$here/${version##* }.tar.gz" .serac.yaml read.sql rows.jsonl warehouse
