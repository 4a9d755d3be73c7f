#!/usr/bin/env bash
# examples/demo.sh PROGRAM FOLDER loads sample orders, evolves their table, travels in time and compacts.
set -euo pipefail
program=$(realpath "$1")
mkdir -p "$2"
cd "$2"
rm -rf warehouse

step() {
    printf '\n# %s\n' "$1"
}

# Shows a command and runs it, on the demo's own catalog whatever the user has configured.
serac() {
    local word
    printf '$ serac'
    for word; do
        if [[ $word == *[\ \(]* ]]; then printf ' "%s"' "$word"; else printf ' %s' "$word"; fi
    done
    echo
    "$program" --catalog "sqlite:///$PWD/warehouse/catalog.db" --warehouse warehouse --format table "$@" 2>&1
}

step "Make a million sample orders, and load them into a table that is partitioned by month"
serac sql --format parquet --output orders.parquet "
  SELECT n AS id, DATE '2024-01-01' + (n * 182 DIV 1000000)::int AS shipped,
         array('EU', 'US', 'APAC')[n % 3] AS region, (n * 7919 % 50000 / 100)::decimal(8, 2) AS amount
  FROM range(1000000) AS numbers(n)"
serac load shop.orders orders.parquet --partition-by "month(shipped)"

step "Scan with a filter: only the files and pages that can match are read"
serac scan shop.orders --where "shipped = '2024-03-15' AND amount > 499.5"

step "Tag this version, evolve the schema and the partitioning, and change some rows"
serac sql "
  ALTER TABLE shop.orders CREATE TAG loaded;
  ALTER TABLE shop.orders ADD COLUMN note string;
  ALTER TABLE shop.orders ALTER COLUMN amount TYPE decimal(12, 2);
  ALTER TABLE shop.orders ADD PARTITION FIELD region;
  INSERT INTO shop.orders VALUES (1000000, DATE '2024-06-30', 'EU', 1234567.89, 'a large one');
  DELETE FROM shop.orders WHERE region = 'APAC' AND shipped < '2024-02-01'"

step "Travel in time"
serac sql "
  SELECT 'as loaded' AS version, count(*) AS orders, sum(amount) AS total FROM shop.orders VERSION AS OF 'loaded'
  UNION ALL SELECT 'now', count(*), sum(amount) FROM shop.orders"

step "Compact, which also moves the old files to the new partitioning"
serac sql "CALL system.rewrite_data_files('shop.orders')"
serac describe shop.orders

step "The table is in $PWD/warehouse, where PyIceberg and Spark can open it too"
