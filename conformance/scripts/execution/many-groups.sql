-- So many keys, in no order, are aggregated a partition at a time. Later rows repeat earlier keys in other kinds of vector.
exec
CREATE TABLE visits (id int PRIMARY KEY, page int, day int, agent text);
INSERT INTO visits
SELECT g, nullif(key % 1009, 0), key / 1009, CASE WHEN key % 5000 > 0 THEN 'é' || key END
FROM generate_series(1, 700000) g, LATERAL (SELECT CASE WHEN g <= 680000 THEN g * 7919::int8 % 600011 ELSE g % 50 END) k (key);
UPDATE visits SET agent = 'é7', page = 7, day = 0 WHERE id % 9973 = 0
----

query
SELECT count(*), sum(n * n), sum(page * n), sum(last[1] * n) FROM (
  SELECT page, count(*) AS n, array_agg(id ORDER BY id DESC) AS last FROM visits GROUP BY page, day
) groups
----
count | sum | sum | sum
599959 | 8943316 | 343054070 | 293225276407

query
SELECT agent, count(*), min(id) FROM visits GROUP BY agent ORDER BY 2 DESC, 1 LIMIT 3
----
agent | count | min
NULL | 537 | 8183
é7 | 471 | 9973
é17 | 402 | 41900

query
SELECT count(*), count(agent), count(page) FROM (SELECT DISTINCT agent, page FROM visits) pairs
----
count | count | count
599959 | 599838 | 599364
