-- Every type that Spark can write, at its edges, as literals and through a query.
CREATE TABLE db.t (id INT NOT NULL COMMENT 'key', flag BOOLEAN, small SMALLINT, big LONG, f FLOAT, d DOUBLE,
  amount DECIMAL(9, 2), huge DECIMAL(38, 10), day DATE, at TIMESTAMP, instant TIMESTAMP_LTZ, `the text` STRING,
  bytes BINARY, tags ARRAY<STRING>, scores MAP<STRING, DOUBLE>, point STRUCT<x: INT, inner: STRUCT<y: ARRAY<LONG>>>)
USING iceberg;
INSERT INTO db.t VALUES
  (1, true, 7, 9223372036854775807, 0.1, 1e300, 1234567.89, 1234567890123456789012345678.0123456789, DATE '1969-12-31',
   TIMESTAMP '1969-12-31 23:59:59.999999', TIMESTAMP '2024-06-15 12:00:00+02:00', 'naïve; -- not a comment', X'00FF',
   array('a', NULL), map('k', 1.5D), named_struct('x', 1, 'inner', named_struct('y', array(1L, 2L)))),
  (2, false, -7, -9223372036854775808, CAST('NaN' AS FLOAT), CAST('-Infinity' AS DOUBLE), -0.01, 0, to_date('2024-02-29'),
   TIMESTAMP '2024-06-15 00:00:00', TIMESTAMP '1900-01-01 00:00:00Z', '', X'', array(), map(), NULL),
  (3, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO db.t SELECT id + 10, NOT flag, small, big, f, d, amount / 4, huge, day, at, instant, `the text` || '!', bytes,
  tags, scores, point FROM db.t;
INSERT INTO db.t (`the text`, id) VALUES ('some columns', 20);
INSERT INTO db.t BY NAME SELECT 0.5 AS amount, 21 AS id;
SELECT * FROM db.t;
SELECT id, point.inner.y AS y, scores['k'] AS k FROM db.t WHERE point.x = 1 OR day >= '2024-01-01';
SELECT count(*) AS n FROM db.t;
SELECT id, system.bucket(16, id) AS b, system.bucket(8, amount) AS c, system.truncate(3, `the text`) AS t,
  system.years(day) AS y, system.months(at) AS m, system.days(at) AS d, system.hours(instant) AS h FROM db.t;
SELECT named_struct('a', 1, 'b', array(1, 2)) AS s, map(1, 'x', 2, 'y') AS m, X'0A' AS x, 10L AS l, 1 <=> NULL AS same,
  to_date('15.06.2024', 'dd.MM.yyyy') AS d, CAST(array(1) AS ARRAY<STRING>) AS a, current_timestamp() > DATE '2020-01-01' AS now;
