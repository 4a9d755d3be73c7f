-- Statements that change rows, where Spark's casts and expressions decide what is stored.
CREATE TABLE db.t (id INT, n SMALLINT, text STRING, price DECIMAL(6, 2), f FLOAT, at TIMESTAMP, tags ARRAY<INT>,
    point STRUCT<x: INT, y: INT>) USING iceberg;
INSERT INTO db.t VALUES
    (1, 2.7, 'a\tb', 1.005, 0.1, TIMESTAMP '2024-06-15 12:00:00', array(1, 2), named_struct('y', 1, 'x', 2)),
    (2, -2.7, "it's", 2, 0.5, DATE '2024-06-16', array(3.9), named_struct('y', 3, 'x', 4));
INSERT INTO db.t (id, text, point) VALUES (3, X'C3A9', named_struct('y', 5, 'x', 6));
INSERT INTO db.t (id, text) VALUES (4, 1), (5, 2.50);
INSERT INTO db.t SELECT id + 10, id / 2, id * 1e7, id / 3, id, CAST(id AS TIMESTAMP), array(id), struct(id, 0) FROM range(4);
INSERT INTO db.t BY NAME SELECT named_struct('y', 7, 'x', 8) AS point, 20 AS id;
WITH made AS (SELECT 21 AS id) INSERT INTO db.t (id) SELECT id FROM made;
SELECT * FROM db.t;

UPDATE db.t SET n = tags[0] + 0.9, text = concat(text, NULL), point.y = point.x ^ 3 WHERE db.t.id <= 2;
UPDATE db.t o SET point = named_struct('y', 1, 'x', 9) WHERE o.id IN (SELECT max(id) FROM db.t);
DELETE FROM db.t WHERE f = 0.1;
DELETE FROM db.t WHERE text = "é";
DELETE FROM db.t WHERE id = '13' AND at < TIMESTAMP '1970-01-01' + INTERVAL 1 DAY;
SELECT * FROM db.t;

MERGE INTO db.t USING (SELECT * FROM VALUES (1, 7.9, array(5, 6)), (2, 0.1, NULL), (30, 1.5, array(7)) v(id, n, tags)) s
    ON t.id = s.id
    WHEN MATCHED AND s.tags IS NULL THEN DELETE
    WHEN MATCHED THEN UPDATE SET n = s.n, price = s.tags[1] / 4
    WHEN NOT MATCHED THEN INSERT (id, n, text) VALUES (id, n, CAST(tags AS STRING))
    WHEN NOT MATCHED BY SOURCE AND id = 10 THEN UPDATE SET n = id DIV 3;
SELECT * FROM db.t;

CREATE TABLE db.made USING iceberg AS SELECT CAST(id AS TINYINT) AS small, price * price AS square, sum(id) AS total
    FROM db.t GROUP BY ALL;
DESCRIBE db.made;
DESCRIBE db.t;
