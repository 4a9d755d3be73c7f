SELECT * FROM orders
SELECT id, amount * 1.19 AS gross, amount / 3 AS third FROM orders
SELECT region, sum(amount) AS total, avg(amount) AS mean, count(*) AS n FROM orders GROUP BY region
SELECT id, tags[0] AS head, try_element_at(tags, -1) AS tail FROM orders WHERE size(tags) > 0
SELECT id, CAST(amount AS INT) AS whole, CAST(score AS DECIMAL) AS rounded FROM orders
SELECT id, concat(name, '-', region) AS label, concat_ws('/', name, region) AS path FROM orders
SELECT id, log(id + 1) > 1 AS large, id ^ 3 AS mixed, id DIV 2 AS half, -id % 3 AS rest FROM orders
SELECT id, dayofweek(day) AS a, weekday(day) AS b, weekofyear(day) AS c FROM orders
SELECT id, regexp_replace(name, '[aeiou]', '*') AS masked, regexp_extract(name, '(\\w)(\\w)', 2) AS second FROM orders
SELECT id, split(name, '[ -]') AS words FROM orders
SELECT id, day + INTERVAL 1 DAY AS next, add_months(day, 1) AS later, last_day(day) AS ending FROM orders
SELECT id, name FROM orders ORDER BY name LIMIT 2
SELECT id, name FROM orders ORDER BY name DESC LIMIT 2 OFFSET 1
SELECT id, "text" AS word, 'a\tb' AS escaped, r'a\tb' AS raw, 'it''s' AS quoted FROM orders
SELECT id, tag FROM orders LATERAL VIEW explode(tags) t AS tag
SELECT id, place, tag FROM orders LATERAL VIEW OUTER posexplode(tags) t AS place, tag
SELECT id, explode(extra) AS (k, v) FROM orders
SELECT id, transform(tags, x -> upper(x)) AS loud, filter(tags, x -> x <> 'a') AS rest FROM orders
SELECT id, aggregate(sequence(1, id), 0, (total, x) -> total + x) AS triangle FROM orders
SELECT o.id FROM orders o LEFT SEMI JOIN regions r ON o.region = r.region
SELECT o.id FROM orders o LEFT ANTI JOIN regions r ON o.region = r.region
SELECT * FROM orders NATURAL JOIN regions
SELECT region, id, boss FROM orders FULL JOIN regions USING (region)
SELECT * FROM (SELECT region, amount FROM orders) PIVOT (sum(amount) FOR region IN ('EU' AS eu, 'US' AS us))
SELECT * FROM (SELECT id, name, region FROM orders) UNPIVOT (text FOR kind IN (name, region))
SELECT region, year(day) AS y, count(*) AS n, grouping_id() AS level FROM orders GROUP BY ROLLUP (region, year(day))
SELECT region, paid, count(*) AS n FROM orders GROUP BY GROUPING SETS ((region), (paid), ())
SELECT id, rank() OVER (ORDER BY amount) AS place, lag(id) OVER (ORDER BY score, id) AS previous FROM orders
SELECT id, sum(amount) OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND CURRENT ROW) AS running FROM orders
WITH big AS (SELECT * FROM orders WHERE amount > 5) SELECT id, (SELECT count(*) FROM big) AS n FROM big
SELECT id, amount * 2 AS twice, twice + 1 AS more FROM orders
SELECT id FROM orders WHERE name RLIKE '^[A-C]' OR name ILIKE '%É%'
SELECT id FROM orders WHERE name LIKE ANY ('A%', '%e')
SELECT id FROM orders WHERE region NOT IN (SELECT region FROM regions)
SELECT id FROM orders o WHERE EXISTS (SELECT 1 FROM regions r WHERE r.region = o.region AND r.boss IS NOT NULL)
SELECT id, (SELECT max(boss) FROM regions r WHERE r.region = o.region) AS boss FROM orders o
SELECT region FROM orders UNION SELECT region FROM regions
SELECT region FROM orders EXCEPT ALL SELECT region FROM regions
SELECT id AS x FROM orders UNION ALL SELECT amount FROM orders
SELECT col1, col2 FROM VALUES (1, 'a'), (2.5, NULL)
SELECT id * id AS square FROM range(2, 10, 3)
SELECT id, substr(name, 0, 2) AS a, substr(name, -2) AS b, trim('A' FROM name) AS c, lpad(name, 4, '.') AS d FROM orders
SELECT id, date_format(at, 'yy/MM/dd HH:mm EEE') AS shown, unix_timestamp(at) AS seconds FROM orders
SELECT id, date_trunc('MONTH', at) AS month, CAST(at AS DATE) AS date, CAST(day AS TIMESTAMP) AS midnight FROM orders
SELECT id, datediff(day, DATE '2024-01-01') AS days, months_between(day, DATE '2024-01-31') AS months FROM orders
SELECT id, to_date('03/02/99', 'dd/MM/yy') AS parsed, timestampdiff(HOUR, TIMESTAMP '2024-01-01', at) AS hours FROM orders
SELECT id, hash(id, name) AS short, xxhash64(name, amount) AS long, md5(name) AS digest FROM orders
SELECT id, try_cast(name AS INT) AS a, try_cast('1.5' AS INT) AS b, try_divide(id, 0) AS c FROM orders
SELECT id, nvl(name, '?') AS a, nvl2(score, 1, 0) AS b, if(paid, 'yes', 'no') AS c, region <=> NULL AS d FROM orders
SELECT id, CASE region WHEN 'EU' THEN 1 WHEN 'US' THEN 2.5 END AS rate FROM orders
SELECT id, address.*, struct(id, address.city AS town) AS pair FROM orders
SELECT id, extra['x'] AS x, map_keys(extra) AS names FROM orders
SELECT id, to_json(address) AS json, get_json_object('{"a": [1, 2]}', '$.a[1]') AS item FROM orders
SELECT id, from_json('{"a": 1, "b": ["x"]}', 'a INT, b ARRAY<STRING>') AS parsed FROM orders
SELECT region, sort_array(collect_list(id)) AS ids, count_if(paid) AS paid, max_by(name, id) AS last FROM orders GROUP BY ALL
SELECT percentile(score, 0.5) AS median, count(DISTINCT region) FILTER (WHERE id > 1) AS regions FROM orders
SELECT id, round(amount, 1) AS a, bround(score) AS b, floor(score) AS c, pmod(-id, 3) AS d FROM orders
SELECT id, CAST(score AS STRING) AS a, CAST(tags AS STRING) AS b, CAST(address AS STRING) AS c FROM orders
SELECT /*+ BROADCAST(r) */ o.id, CAST(o.id AS TINYINT) AS small FROM orders o JOIN regions r ON o.region = r.region SORT BY 1
SELECT * EXCEPT (tags, extra, address) FROM db.orders WHERE day BETWEEN '2024-01-01' AND '2024-06-30'
SELECT id, n FROM orders, LATERAL (SELECT count(*) AS n FROM regions WHERE regions.region = orders.region)
SELECT * FROM v1 WHERE gross > 10
