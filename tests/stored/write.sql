CREATE NAMESPACE db;

CREATE TABLE db.version_1 (id INT, day DATE) PARTITIONED BY (month(day))
    TBLPROPERTIES ('format-version' = '1', 'write.format.default' = 'avro');
INSERT INTO db.version_1 VALUES (1, DATE '1969-12-31'), (2, NULL);

CREATE TABLE db.version_2 (id INT NOT NULL, price DECIMAL(9, 2), tags MAP<STRING, ARRAY<INT>>, dropped STRING)
    PARTITIONED BY (bucket(2, id)) TBLPROPERTIES ('write.delete.mode' = 'merge-on-read');
INSERT INTO db.version_2 VALUES (1, 1.5, map('a', array(1, NULL)), 'x'), (2, -5, NULL, 'y'), (3, NULL, map(), 'z');
ALTER TABLE db.version_2 CREATE TAG first;
ALTER TABLE db.version_2 CREATE BRANCH audit;
DELETE FROM db.version_2 WHERE id = 2;
ALTER TABLE db.version_2 DROP COLUMN dropped;
ALTER TABLE db.version_2 ALTER COLUMN id TYPE BIGINT;
ALTER TABLE db.version_2 ADD PARTITION FIELD truncate(100, price);
ALTER TABLE db.version_2 SET TBLPROPERTIES ('write.format.default' = 'orc');
INSERT INTO db.version_2.branch_audit VALUES (4, 4, NULL);
CALL system.compute_table_stats('db.version_2');

CREATE TABLE db.version_3 (id BIGINT, seen TIMESTAMP_NS, note STRING DEFAULT 'none')
    TBLPROPERTIES ('format-version' = '3', 'write.update.mode' = 'merge-on-read',
                   'write.metadata.compression-codec' = 'gzip');
INSERT INTO db.version_3 (id, seen) VALUES (1, '2024-06-15 12:00:00.123456789'), (2, NULL);
UPDATE db.version_3 SET note = 'changed' WHERE id = 2;

CREATE VIEW db.priced AS SELECT id FROM db.version_2 WHERE price IS NOT NULL;
