-- Decorrelation.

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

-- EXISTS is a semi join, and NOT EXISTS an anti join.
query only=spandrel
EXPLAIN (COSTS off) SELECT count(*) FROM users WHERE NOT EXISTS (SELECT FROM posts WHERE author = users.id AND score > 5)
----
QUERY PLAN
Aggregate  compute: count(*)
  HashJoin anti  keys: id = author
    DistributedUnion users
      Scan users
    DistributedUnion posts
      Scan posts  filter: score > 5

query unordered
SELECT count(*) FROM users WHERE NOT EXISTS (SELECT FROM posts WHERE author = users.id AND score > 5)
----
count
215

-- NOT IN is unknown for a NULL on either side.
query only=spandrel
EXPLAIN (COSTS off) SELECT count(*) FROM users WHERE team NOT IN (SELECT score FROM posts WHERE score > 3)
----
QUERY PLAN
Aggregate  compute: count(*)
  Filter NOT matched
    HashJoin mark  keys: team = score
      DistributedUnion users
        Scan users
      DistributedUnion posts
        Scan posts  filter: score > 3

query unordered
SELECT count(*) FROM users WHERE team NOT IN (SELECT score FROM posts WHERE score > 3)
----
count
300

query unordered
SELECT count(*) FROM users WHERE team NOT IN (SELECT score FROM posts)
----
count
0

query unordered
SELECT count(*) FROM users WHERE team NOT IN (SELECT score FROM posts WHERE id < 0)
----
count
500

query unordered
SELECT id, 3 IN (SELECT team FROM users WHERE users.id = teams.id + 5) AS found FROM teams WHERE id IN (4, 5, 8)
----
id | found
4 | f
5 | NULL
8 | t

-- An aggregate is grouped by the correlated column, and a count of no rows stays 0.
query only=spandrel
EXPLAIN (COSTS off) SELECT count(*) FROM users WHERE (SELECT count(*) FROM posts WHERE author = users.id) = 0
----
QUERY PLAN
Aggregate  compute: count(*)
  Filter COALESCE(count, 0) = 0
    HashJoin left  keys: id = author
      DistributedUnion users
        Scan users
      GroupBy final  by: author  compute: count(*)
        DistributedUnion posts
          GroupBy local  by: author  compute: count(*)
            Scan posts

query unordered
SELECT count(*) FROM users WHERE (SELECT count(*) FROM posts WHERE author = users.id) = 0
----
count
100

-- For one row it seeks instead.
query only=spandrel
EXPLAIN (COSTS off) SELECT (SELECT count(*) FROM posts WHERE author = users.id) FROM users WHERE id = 7
----
QUERY PLAN
Project COALESCE(count, 0)
  OuterApply
    DistributedUnion users  shards: id = 7
      Scan users  seek: id = 7
    GroupBy final  by: author  compute: count(*)
      DistributedUnion posts_author  shards: author = users.id
        GroupBy local  by: author  compute: count(*)
          Scan posts_author  as: posts  seek: author = users.id

query unordered
SELECT (SELECT count(*) FROM posts WHERE author = users.id) FROM users WHERE id = 7
----
count
5

-- A scalar subquery with two rows fails, but only if it is reached.
query unordered
SELECT (SELECT id FROM posts WHERE author = teams.id) FROM teams
----
ERROR 21000: more than one row returned by a subquery used as an expression

query unordered
SELECT CASE WHEN id < 0 THEN (SELECT id FROM posts WHERE author = teams.id) END AS never FROM teams WHERE id = 1
----
never
NULL

-- A subquery in the select list is evaluated after the LIMIT, in order.
query
SELECT id, (SELECT name FROM teams WHERE id = team) FROM users ORDER BY joined DESC LIMIT 3
----
id | name
500 | NULL
499 | NULL
498 | t8

-- An uncorrelated value is computed first, and then sought.
query only=spandrel
EXPLAIN (COSTS off) SELECT email FROM users WHERE id = (SELECT max(id) FROM teams)
----
QUERY PLAN
CrossApply
  Project (max FROM Subquery 1)
    Values ()
    Subquery 1
      Aggregate  compute: max(teams.id)
        Limit 1
          DistributedUnion teams  order: backward
            Limit 1
              Scan teams  filter: teams.id IS NOT NULL  order: backward
  DistributedUnion users  shards: id = value1
    Scan users  seek: id = value1

query unordered
SELECT email FROM users WHERE id = (SELECT max(id) FROM teams)
----
email
u8

-- A subquery that stays correlated, and has no index to seek in, probes one hash table for all outer rows.
query only=spandrel
EXPLAIN (COSTS off) SELECT ARRAY(SELECT id FROM users WHERE team = posts.score) FROM posts
----
QUERY PLAN
Project ARRAY(id FROM Subquery 1)
  DistributedUnion posts
    Scan posts
  Subquery 1
    HashJoin inner  keys: score = team
      Values ()
      DistributedUnion users
        Scan users

query
SELECT sum(cardinality(ARRAY(SELECT id FROM users WHERE team = posts.score))) FROM posts
----
sum
85750

-- Its rows keep their order.
query
SELECT ARRAY(SELECT n FROM unnest(ARRAY[2, 7, 2, 2]) WITH ORDINALITY AS u (team, n) WHERE team = teams.id) AS later FROM teams WHERE id IN (2, 7) ORDER BY id
----
later
{1,3,4}
{2}

-- With an index, the rows of a batch are sought together, and then aggregated one by one.
query only=spandrel
EXPLAIN (COSTS off) SELECT (SELECT max(score) FROM posts WHERE author = users.id) FROM users WHERE id IN (7, 8, 450)
----
QUERY PLAN
HashJoin left  keys: users.id = author
  DistributedUnion users  shards: id = ANY ('{7,8,450}')
    Scan users  seek: id = ANY ('{7,8,450}')
  GroupBy final  by: author  compute: max(score)
    DistributedUnion users  shards: id = ANY ('{7,8,450}')
      GroupBy local  by: author  compute: max(score)
        DistributedApply inner
          Scan users  seek: id = ANY ('{7,8,450}')
          DistributedUnion posts_author  shards: author = users.id
            DistributedApply inner
              Scan posts_author  as: posts  seek: author = users.id  filter: author = ANY ('{7,8,450}')
              DistributedUnion posts  shards: id = posts.id
                Scan posts  seek: id = posts.id

query unordered
SELECT id, best FROM users LEFT JOIN LATERAL (SELECT id AS best FROM posts WHERE author = users.id ORDER BY price DESC LIMIT 1) top ON true WHERE id IN (7, 8, 450)
----
id | best
450 | NULL
7 | 1606
8 | 1607
