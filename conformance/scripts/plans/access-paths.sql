-- Index choice, key ranges and key order.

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
CREATE INDEX users_city ON users (city, joined DESC) INCLUDE (team)
----

exec
CREATE INDEX users_upper ON users (upper(email))
----

exec
CREATE INDEX posts_best ON posts (price) WHERE score > 4
----

-- The ranges absorb what they guarantee.
query only=spandrel
EXPLAIN (COSTS off) SELECT email FROM users WHERE id IN (7, 3, 7) AND team <> 3
----
QUERY PLAN
DistributedUnion users  shards: id = ANY ('{7,3,7}')
  Scan users  seek: id = ANY ('{7,3,7}')  filter: team <> 3

query unordered
SELECT email FROM users WHERE id IN (7, 3, 7) AND team <> 3
----
email
u7

-- A covering index needs no join.
query only=spandrel
EXPLAIN (COSTS off) SELECT team FROM users WHERE city = 'c7' AND joined > '2021-01-01'
----
QUERY PLAN
DistributedUnion users_city  shards: city = 'c7' AND joined > '2021-01-01'
  Scan users_city  as: users  seek: city = 'c7' AND joined > '2021-01-01'

query unordered
SELECT team FROM users WHERE city = 'c7' AND joined > '2021-01-01'
----
team
7
7

-- Another is joined back to its table in batches.
query only=spandrel
EXPLAIN (COSTS off) SELECT score FROM posts WHERE author = 7
----
QUERY PLAN
DistributedUnion posts_author  shards: author = 7
  DistributedApply inner
    Scan posts_author  as: posts  seek: author = 7
    DistributedUnion posts  shards: id = id
      Scan posts  seek: id = id

query unordered
SELECT score FROM posts WHERE author = 7
----
score
1
2
3
6
NULL

-- A filter that keeps most rows scans the table.
query only=spandrel
EXPLAIN (COSTS off) SELECT score FROM posts WHERE author > 7
----
QUERY PLAN
DistributedUnion posts
  Scan posts  filter: author > 7

-- Each branch of an OR can use an index of its own.
query only=spandrel
EXPLAIN (COSTS off) SELECT id FROM users WHERE id IN (3, 4) OR email = 'u4' OR email = 'u9'
----
QUERY PLAN
UnionAll
  DistributedUnion users  shards: id = ANY ('{3,4}')
    Scan users  seek: id = ANY ('{3,4}')
  DistributedUnion users_email_key  shards: email = 'u4'
    Scan users_email_key  as: users  seek: email = 'u4'  filter: NOT COALESCE(id = ANY ('{3,4}'), false)
  DistributedUnion users_email_key  shards: email = 'u9'
    Scan users_email_key  as: users  seek: email = 'u9'  filter: NOT COALESCE(id = ANY ('{3,4}'), false) AND NOT COALESCE(email = 'u4', false)

query unordered
SELECT id FROM users WHERE id IN (3, 4) OR email = 'u4' OR email = 'u9'
----
id
3
4
9

-- A prefix is a range.
query only=spandrel
EXPLAIN (COSTS off) SELECT id FROM users WHERE email LIKE 'u49_'
----
QUERY PLAN
DistributedUnion users_email_key  shards: starts_with(email, 'u49')
  Scan users_email_key  as: users  seek: starts_with(email, 'u49')  filter: email ~~ 'u49_'

query unordered
SELECT id FROM users WHERE email LIKE 'u49_'
----
id
490
491
492
493
494
495
496
497
498
499

-- An index on an expression.
query only=spandrel
EXPLAIN (COSTS off) SELECT city FROM users WHERE upper(email) = 'U12'
----
QUERY PLAN
DistributedUnion users_upper  shards: upper(email) = 'U12'
  DistributedApply inner
    Scan users_upper  as: users  seek: upper(email) = 'U12'
    DistributedUnion users  shards: id = id
      Scan users  seek: id = id

query unordered
SELECT city FROM users WHERE upper(email) = 'U12'
----
city
c12

-- A partial index is used only if the query implies its condition.
query only=spandrel
EXPLAIN (COSTS off) SELECT id FROM posts WHERE price = 0.75 AND score = 6
----
QUERY PLAN
DistributedUnion posts_best  shards: price = 0.75
  DistributedApply inner
    Scan posts_best  as: posts  seek: price = 0.75
    DistributedUnion posts  shards: id = id
      Scan posts  seek: id = id  filter: score = 6

query unordered
SELECT id FROM posts WHERE price = 0.75 AND score = 6
----
id
6

query only=spandrel
EXPLAIN (COSTS off) SELECT id FROM posts WHERE price = 0.75 AND score >= 4
----
QUERY PLAN
DistributedUnion posts
  Scan posts  filter: price = 0.75 AND score >= 4

-- Key order replaces a sort, in either direction.
query only=spandrel
EXPLAIN (COSTS off) SELECT id FROM users ORDER BY id DESC LIMIT 2
----
QUERY PLAN
Limit 2
  DistributedUnion users  order: backward
    Limit 2
      Scan users  order: backward

query
SELECT id FROM users ORDER BY id DESC LIMIT 2
----
id
500
499

query only=spandrel
EXPLAIN (COSTS off) SELECT email FROM users WHERE city = 'c7' ORDER BY joined LIMIT 2
----
QUERY PLAN
DistributedApply inner
  Limit 2
    DistributedUnion users_city  shards: city = 'c7'  order: backward
      Limit 2
        Scan users_city  as: users  seek: city = 'c7'  order: backward
  DistributedUnion users  shards: id = id
    Scan users  seek: id = id

query
SELECT email FROM users WHERE city = 'c7' ORDER BY joined LIMIT 2
----
email
u7
u57

-- But not if NULLs would come at the wrong end.
query only=spandrel
EXPLAIN (COSTS off) SELECT id FROM users WHERE city = 'c7' ORDER BY joined NULLS FIRST
----
QUERY PLAN
Sort  by: joined NULLS FIRST
  DistributedUnion users_city  shards: city = 'c7'
    Scan users_city  as: users  seek: city = 'c7'

-- An extreme is the first row in key order.
query only=spandrel
EXPLAIN (COSTS off) SELECT max(id) FROM posts
----
QUERY PLAN
Aggregate  compute: max(id)
  Limit 1
    DistributedUnion posts  order: backward
      Limit 1
        Scan posts  filter: id IS NOT NULL  order: backward

query unordered
SELECT max(id) FROM posts
----
max
2000

-- A hint picks the index, or forbids all.
query only=spandrel
EXPLAIN (COSTS off) SELECT score FROM posts /*@ FORCE_INDEX = posts_author */ WHERE author > 7
----
QUERY PLAN
DistributedUnion posts_author  shards: author > 7
  DistributedApply inner
    Scan posts_author  as: posts  seek: author > 7
    DistributedUnion posts  shards: id = id
      Scan posts  seek: id = id

query only=spandrel
EXPLAIN (COSTS off) SELECT score FROM posts /*@ FORCE_INDEX = _BASE_TABLE */ WHERE author = 7
----
QUERY PLAN
DistributedUnion posts
  Scan posts  filter: author = 7

query only=spandrel
EXPLAIN (COSTS off) SELECT id FROM posts /*@ FORCE_INDEX = posts_best */
----
ERROR 55000: index "posts_best" omits rows that the query needs

-- Groups that come in key order need no hash table, and stop with the LIMIT.
query only=spandrel
EXPLAIN (COSTS off) SELECT author, count(*) FROM posts GROUP BY author ORDER BY author DESC LIMIT 2
----
QUERY PLAN
Limit 2
  GroupBy final streaming  by: author  compute: count(*)
    DistributedUnion posts_author  order: backward
      GroupBy local streaming  by: author  compute: count(*)
        Scan posts_author  as: posts  order: backward

query
SELECT author, count(*) FROM posts GROUP BY author ORDER BY author DESC LIMIT 2
----
author | count
400 | 5
399 | 5
