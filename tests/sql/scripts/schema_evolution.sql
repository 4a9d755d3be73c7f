-- Columns are added, renamed, moved, widened, dropped and added again, at every depth.
CREATE TABLE db.t (id INT NOT NULL, data STRING, f FLOAT, amount DECIMAL(5, 2), point STRUCT<x: INT, y: INT>,
  points ARRAY<STRUCT<x: INT>>, places MAP<STRING, STRUCT<a: INT>>) USING iceberg;
INSERT INTO db.t VALUES (1, 'old', 1.5, 1.25, named_struct('x', 1, 'y', 2), array(named_struct('x', 3)),
  map('k', named_struct('a', 4)));
ALTER TABLE db.t CREATE TAG original;
ALTER TABLE db.t ADD COLUMNS (note STRING COMMENT 'new' AFTER id, point.z DOUBLE FIRST);
ALTER TABLE db.t ADD COLUMN points.element.y INT;
ALTER TABLE db.t ADD COLUMN places.value.b STRING;
ALTER TABLE db.t RENAME COLUMN point.x TO lat;
ALTER TABLE db.t ALTER COLUMN id TYPE BIGINT;
ALTER TABLE db.t ALTER COLUMN f TYPE DOUBLE;
ALTER TABLE db.t ALTER COLUMN amount TYPE DECIMAL(12, 2);
ALTER TABLE db.t ALTER COLUMN amount COMMENT 'in euros';
ALTER TABLE db.t ALTER COLUMN amount FIRST;
ALTER TABLE db.t ALTER COLUMN point.y AFTER z;
ALTER TABLE db.t DROP COLUMN data;
ALTER TABLE db.t ADD COLUMN data STRING;
ALTER TABLE db.t SET IDENTIFIER FIELDS id;
ALTER TABLE db.t DROP IDENTIFIER FIELDS id;
ALTER TABLE db.t ALTER COLUMN id DROP NOT NULL;
INSERT INTO db.t VALUES (1234567890.12, 5000000000, 'n', 0.1, named_struct('z', 0.5D, 'y', 6, 'lat', 7),
  array(named_struct('x', 8, 'y', 9)), map('m', named_struct('a', 10, 'b', 'c')), 'new');
SELECT * FROM db.t;
SELECT id FROM db.t WHERE data IS NULL AND point.lat = 1;
SELECT * FROM db.t VERSION AS OF 'original';
ALTER TABLE db.t RENAME TO db.renamed;
SELECT id, data FROM db.renamed;
SHOW TABLES IN db;
