exec
CREATE TABLE reading AS SELECT generate_series(1, 2000) AS n
----

query
SELECT count(*) BETWEEN 300 AND 700 AS "about a quarter" FROM reading TABLESAMPLE bernoulli (25)
----
about a quarter
t

query
SELECT count(DISTINCT total) FROM (SELECT sum(n) FROM reading TABLESAMPLE bernoulli (10) REPEATABLE (7)
  UNION ALL SELECT sum(n) FROM reading r TABLESAMPLE bernoulli (10) REPEATABLE (7)) s (total)
----
count
1

query
SELECT n FROM reading TABLESAMPLE system (-1)
----
ERROR 2202H: sample percentage must be between 0 and 100
