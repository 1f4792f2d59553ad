-- Join order, join method and outer joins.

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
