-- The plans of everyday queries, and their rows.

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

-- Folding, pushdown and fixed-scale arithmetic.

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

-- Join order, join method and outer joins.

-- The smaller side is hashed, whichever is written first.
query only=spandrel
EXPLAIN (COSTS off) SELECT name, email FROM teams JOIN users ON team = teams.id
----
QUERY PLAN
HashJoin inner  keys: team = id
  DistributedUnion users
    Scan users
  DistributedUnion teams
    Scan teams

-- A few rows seek into the other table.
query only=spandrel
EXPLAIN (COSTS off) SELECT email, name FROM teams JOIN users ON team = teams.id WHERE email = 'u3'
----
QUERY PLAN
CrossApply
  CrossApply
    DistributedUnion users_email_key  shards: email = 'u3'
      Scan users_email_key  as: users  seek: email = 'u3'
    DistributedUnion users  shards: id = users.id
      Scan users  seek: id = users.id
  DistributedUnion teams  shards: id = team
    Scan teams  seek: id = team

query unordered
SELECT email, name FROM teams JOIN users ON team = teams.id WHERE email = 'u3'
----
email | name
u3 | t3

-- A constant passes through an equality.
query only=spandrel
EXPLAIN (COSTS off) SELECT 1 FROM users JOIN teams USING (id) WHERE users.id > 6
----
QUERY PLAN
DistributedUnion teams  shards: id > 6
  Project 1
    DistributedApply inner
      Scan teams  seek: id > 6
      DistributedUnion users  shards: id = teams.id
        Scan users  seek: id = teams.id  filter: users.id > 6

-- A filter that rejects padding makes an outer join inner.
query only=spandrel
EXPLAIN (COSTS off) SELECT email FROM users LEFT JOIN teams ON team = teams.id WHERE name <> 'x'
----
QUERY PLAN
HashJoin inner  keys: team = id
  DistributedUnion users
    Scan users
  DistributedUnion teams
    Scan teams  filter: name <> 'x'

-- One that accepts it does not.
query unordered
SELECT count(*) FROM users LEFT JOIN teams ON team = teams.id WHERE name IS NULL
----
count
100

-- A constant on the padded side is padded too.
query unordered
SELECT users.id, one FROM users LEFT JOIN (SELECT id, 1 AS one FROM teams) t ON team = t.id WHERE users.id IN (8, 9)
----
id | one
8 | 1
9 | NULL

-- A left join to a key is dropped if nothing uses it.
query only=spandrel
EXPLAIN (COSTS off) SELECT email FROM users LEFT JOIN teams ON team = teams.id
----
QUERY PLAN
DistributedUnion users
  Scan users

-- An OR gives a join key, and a filter for each side.
query only=spandrel
EXPLAIN (COSTS off) SELECT count(*) FROM users, teams WHERE (team = teams.id AND city = 'c1' AND name = 't1') OR (team = teams.id AND city = 'c2' AND name = 't2')
----
QUERY PLAN
Aggregate  compute: count(*)
  HashJoin inner  keys: team = id  condition: (city = 'c1' AND name = 't1') OR (city = 'c2' AND name = 't2')
    DistributedUnion users
      Scan users  filter: city = 'c1' OR city = 'c2'
    DistributedUnion teams
      Scan teams  filter: name = 't1' OR name = 't2'

query unordered
SELECT count(*) FROM users, teams WHERE (team = teams.id AND city = 'c1' AND name = 't1') OR (team = teams.id AND city = 'c2' AND name = 't2')
----
count
20

-- Groups are formed before the join when each has one user.
query only=spandrel
EXPLAIN (COSTS off) SELECT users.id, email, city, count(score) FROM users LEFT JOIN posts ON author = users.id GROUP BY users.id
----
QUERY PLAN
Project COALESCE(count, 0)
  HashJoin left  keys: id = author
    DistributedUnion users
      Scan users
    GroupBy final  by: author  compute: count(score)
      DistributedUnion posts
        GroupBy local  by: author  compute: count(score)
          Scan posts

query
SELECT users.id, count(score) AS scored, count(*) AS joined FROM users LEFT JOIN posts ON author = users.id GROUP BY users.id ORDER BY 1 LIMIT 2 OFFSET 399
----
id | scored | joined
400 | 4 | 5
401 | 0 | 1

-- A LIMIT goes below a left join, so that few rows are looked up.
query only=spandrel
EXPLAIN (COSTS off) SELECT posts.id, email FROM posts LEFT JOIN users ON author = users.id ORDER BY price DESC LIMIT 2
----
QUERY PLAN
Top 2  by: price DESC
  DistributedApply left
    Top 2  by: price DESC
      DistributedUnion posts
        Top 2  by: price DESC
          Scan posts
    DistributedUnion users  shards: id = author
      Scan users  seek: id = author

query
SELECT users.id, posts.id FROM users LEFT JOIN posts ON author = users.id AND score = 1 ORDER BY joined DESC LIMIT 2 OFFSET 100
----
id | id
400 | 799
399 | 1198

-- Decorrelation.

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

exec
CREATE TABLE lines AS SELECT n % 4000 AS team, n % 5 * 2 AS amount FROM generate_series(1, 12000) n
----

-- Only the groups that a filtered table can match are computed.
query only=process
EXPLAIN (COSTS off) SELECT name FROM teams WHERE name <> 't3' AND id < (SELECT min(amount) FROM lines WHERE team = teams.id) ORDER BY 1
----
QUERY PLAN
Sort  by: name
  HashJoin inner  keys: id = team  condition: id < min
    DistributedUnion teams
      Scan teams  filter: name <> 't3'
    GroupBy  by: team  compute: min(amount)
      HashJoin inner  keys: team = id
        DistributedUnion lines
          Scan lines
        DistributedUnion teams
          Scan teams  filter: name <> 't3'

query
SELECT name FROM teams WHERE name <> 't3' AND id < (SELECT min(amount) FROM lines WHERE team = teams.id) ORDER BY 1
----
name
t1
t2
t4

-- A short IN list from another table drives seeks.
query only=spandrel
EXPLAIN (COSTS off) SELECT count(*) FROM posts WHERE id IN (SELECT team FROM users WHERE id < 4)
----
QUERY PLAN
Aggregate  compute: count(*)
  DistributedApply inner
    Distinct  on: team
      DistributedUnion users  shards: id < 4
        Distinct  on: team
          Scan users  seek: id < 4
    DistributedUnion posts  shards: id = team
      Scan posts  seek: id = team

query
SELECT count(*) FROM posts WHERE id IN (SELECT team FROM users WHERE id < 4)
----
count
3

-- Each branch of a UNION ALL stops at the LIMIT.
query only=spandrel
EXPLAIN (COSTS off) SELECT id FROM users UNION ALL SELECT id FROM teams ORDER BY id LIMIT 3
----
QUERY PLAN
Top 3  by: id
  UnionAll
    Limit 3
      DistributedUnion users  order: forward
        Limit 3
          Scan users  order: forward
    Limit 3
      DistributedUnion teams  order: forward
        Limit 3
          Scan teams  order: forward

query
SELECT id FROM users UNION ALL SELECT id FROM teams ORDER BY id LIMIT 3
----
id
1
1
2

-- Index choice, key ranges and key order.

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

-- The index's sample of keys tells a rare value from a common one.
exec
CREATE TABLE jobs (id int PRIMARY KEY, state text, payload int); CREATE INDEX ON jobs (state);
INSERT INTO jobs SELECT n, CASE WHEN n > 3 THEN 'done' ELSE 'ready' END, n FROM generate_series(1, 3000) n
----

query only=spandrel
EXPLAIN (COSTS off) SELECT payload FROM jobs WHERE state = 'ready'
----
QUERY PLAN
DistributedUnion jobs_state_idx  shards: state = 'ready'
  DistributedApply inner
    Scan jobs_state_idx  as: jobs  seek: state = 'ready'
    DistributedUnion jobs  shards: id = id
      Scan jobs  seek: id = id

query only=spandrel
EXPLAIN (COSTS off) SELECT payload FROM jobs WHERE state = 'done'
----
QUERY PLAN
DistributedUnion jobs
  Scan jobs  filter: state = 'done'

-- A table that is being written is not scanned to find a small share of its rows, though one that is only read may be.
query only=spandrel
EXPLAIN (COSTS off) UPDATE jobs SET payload = n FROM generate_series(1, 200) AS n WHERE id = n * 7
----
QUERY PLAN
Update jobs
  DistributedApply inner
    FunctionScan generate_series(1, 200)
    DistributedUnion jobs  shards: id = (n * 7)
      Scan jobs  seek: id = (n * 7)

-- Nor is a table scanned for an OR that two indexes narrow as well.
exec
CREATE INDEX ON jobs (payload)
----

query only=spandrel
EXPLAIN (COSTS off) SELECT state FROM jobs WHERE id BETWEEN 1 AND 150 OR payload BETWEEN 1001 AND 1150
----
QUERY PLAN
UnionAll
  DistributedUnion jobs  shards: id >= 1 AND id <= 150
    Scan jobs  seek: id >= 1 AND id <= 150
  DistributedUnion jobs_payload_idx  shards: payload >= 1001 AND payload <= 1150
    DistributedApply inner
      Scan jobs_payload_idx  as: jobs  seek: payload >= 1001 AND payload <= 1150  filter: NOT COALESCE(id >= 1 AND id <= 150, false)
      DistributedUnion jobs  shards: id = id
        Scan jobs  seek: id = id
