-- Each file is pruned under its own spec, and each overwrite replaces what Spark's does.
CREATE TABLE db.t (id BIGINT, region STRING, at TIMESTAMP) USING iceberg PARTITIONED BY (region, months(at));
INSERT INTO db.t VALUES (1, 'eu', TIMESTAMP '2024-05-31 23:00:00'), (2, 'us', TIMESTAMP '2024-06-15 00:00:00'),
  (3, NULL, TIMESTAMP '1969-12-31 23:59:59');
ALTER TABLE db.t REPLACE PARTITION FIELD months(at) WITH days(at) AS day;
ALTER TABLE db.t ADD PARTITION FIELD bucket(4, id);
ALTER TABLE db.t WRITE ORDERED BY at DESC NULLS LAST, id;
INSERT INTO db.t VALUES (4, 'eu', TIMESTAMP '2024-06-15 00:00:00'), (5, 'a/b', TIMESTAMP '2024-06-16 10:00:00');
SELECT *, _spec_id, _pos, _partition FROM db.t;
SELECT id FROM db.t WHERE at = '2024-06-15';
SELECT id FROM db.t WHERE at < '1970-01-01' OR (region = 'eu' AND id IN (4, 5));
SELECT partition, spec_id, record_count, file_count FROM db.t.partitions;
ALTER TABLE db.t DROP PARTITION FIELD bucket(4, id);
ALTER TABLE db.t DROP PARTITION FIELD day;
ALTER TABLE db.t WRITE DISTRIBUTED BY PARTITION LOCALLY ORDERED BY id;
INSERT OVERWRITE db.t PARTITION (region = 'eu') VALUES (6, TIMESTAMP '2025-01-01 00:00:00');
INSERT INTO db.t PARTITION (region = 'apac') SELECT id + 1, at FROM db.t WHERE id = 6;
SELECT * FROM db.t;
SET spark.sql.sources.partitionOverwriteMode = dynamic;
INSERT OVERWRITE TABLE db.t VALUES (8, 'apac', NULL);
SELECT * FROM db.t;
SET spark.sql.sources.partitionOverwriteMode = static;
INSERT OVERWRITE db.t SELECT * FROM db.t WHERE id > 5;
SELECT * FROM db.t;
SELECT operation, summary['added-records'] AS added, summary['total-records'] AS total FROM db.t.snapshots;
