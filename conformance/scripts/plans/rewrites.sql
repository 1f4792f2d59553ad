-- Folding, pushdown and fixed-scale arithmetic.

exec
CREATE TABLE users (id int PRIMARY KEY, email text UNIQUE, city text, team int, joined date)
----

exec
CREATE TABLE posts (id int PRIMARY KEY, author int NOT NULL, score int, price numeric(8,2))
----

exec
CREATE TABLE teams (id int PRIMARY KEY, name text NOT NULL)
----

exec
CREATE INDEX posts_author ON posts (author)
----

exec
INSERT INTO users SELECT n, 'u' || n, 'c' || n % 50, nullif(n % 10, 0), date '2020-01-01' + n FROM generate_series(1, 500) n
----

exec
INSERT INTO posts SELECT n, n % 400 + 1, nullif(n % 7, 0), n / 8.0 FROM generate_series(1, 2000) n
----

exec
INSERT INTO teams SELECT n, 't' || n FROM generate_series(1, 8) n
----

exec
CREATE SEQUENCE tickets
----

-- Constants are folded and NOT goes to the leaves.
query only=spandrel
EXPLAIN (COSTS off) SELECT id FROM posts WHERE NOT (score > 1 + 2 OR author = 3 * 3)
----
QUERY PLAN
DistributedUnion posts
  Scan posts  filter: score <= 3 AND author <> 9

-- An error waits for a row that reaches it.
query unordered
SELECT CASE WHEN id < 0 THEN 1 / (id - id) ELSE 0 END AS safe FROM teams WHERE id = 1
----
safe
0

-- A guard stays ahead of what it guards.
query unordered
SELECT count(*) FROM users WHERE id % 2 <> 0 AND 10 / (id % 2) = 10
----
count
250

-- A filter that is never true reads nothing.
query only=spandrel
EXPLAIN (COSTS off) SELECT id FROM users WHERE 1 = 2
----
QUERY PLAN
Values 0 rows

-- A filter reaches the scans through a CTE, a grouping and a UNION ALL.
query only=spandrel
EXPLAIN (COSTS off) WITH ids AS (SELECT id FROM users UNION ALL SELECT id FROM teams) SELECT id, count(*) FROM ids GROUP BY id HAVING id = 3
----
QUERY PLAN
GroupBy  by: id  compute: count(*)
  UnionAll
    DistributedUnion users  shards: id = 3
      Scan users  seek: id = 3
    DistributedUnion teams  shards: id = 3
      Scan teams  seek: id = 3

query unordered
WITH ids AS (SELECT id FROM users UNION ALL SELECT id FROM teams) SELECT id, count(*) FROM ids GROUP BY id HAVING id = 3
----
id | count
3 | 2

-- It does not cross a LIMIT.
query
SELECT id FROM (SELECT id FROM users ORDER BY id LIMIT 3) first WHERE id > 2
----
id
3

-- A volatile function stays on the root.
query only=spandrel
EXPLAIN (COSTS off) SELECT id FROM teams WHERE id < random() AND name <> 'x'
----
QUERY PLAN
Filter id::double precision < random()
  DistributedUnion teams
    Scan teams  filter: name <> 'x'

-- And is called only for the rows within a LIMIT.
query
SELECT nextval('tickets') FROM users ORDER BY city, id LIMIT 2
----
nextval
1
2

query unordered
SELECT currval('tickets')
----
currval
2

-- Numeric with a known scale is computed and compared as integers.
query only=spandrel
EXPLAIN (COSTS off) SELECT sum(price * (1 - score)), avg(price), sum(price) FROM posts WHERE price < 10.005
----
QUERY PLAN
Project sum / count
  Aggregate final  compute: sum(price * (1 - score)), sum(price), count(*)
    DistributedUnion posts
      Aggregate local  compute: sum(price * (1 - score)), sum(price), count(*)
        Scan posts  filter: price < 10.01

query unordered
SELECT sum(price * (1 - score)), avg(price), sum(price) FROM posts WHERE price < 10.005
----
sum | avg | sum
-848.41 | 5.0650000000000000 | 405.20

-- A sum shows the places of the terms that it met.
query unordered
SELECT sum(CASE WHEN id < 0 THEN price ELSE 0 END) AS none, sum(CASE WHEN id = 4 THEN price ELSE 0 END) AS one FROM posts
----
none | one
0 | 0.50

-- Constants that no value of the column can equal.
query unordered
SELECT count(*) FILTER (WHERE price = 0.505) AS equal, count(*) FILTER (WHERE price <> 0.505) AS unequal, count(*) FILTER (WHERE price < 'Infinity') AS finite, count(*) FILTER (WHERE id IN (1.5, 2.0)) AS listed FROM posts
----
equal | unequal | finite | listed
0 | 2000 | 2000 | 1

-- A date is compared with a timestamp as a date.
query only=spandrel
EXPLAIN (COSTS off) SELECT count(*) FROM users WHERE joined < timestamp '2020-01-05 12:00'
----
QUERY PLAN
Aggregate final  compute: count(*)
  DistributedUnion users
    Aggregate local  compute: count(*)
      Scan users  filter: joined < '2020-01-06'

query unordered
SELECT count(*) FROM users WHERE joined < timestamp '2020-01-05 12:00'
----
count
4
