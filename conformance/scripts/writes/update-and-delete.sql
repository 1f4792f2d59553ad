exec
CREATE TABLE t (id int PRIMARY KEY, a int, b text UNIQUE, c numeric(5,1));
CREATE INDEX ON t (a); CREATE UNIQUE INDEX t_small ON t ((a + 1)) WHERE a < 5;
INSERT INTO t SELECT g, g, 'b' || g, g FROM generate_series(1, 6) g
----

query unordered
UPDATE t SET a = a + 10, c = c / 3 WHERE id > 4 RETURNING id, old.a, new.a, c
----
id | a | a | c
5 | 5 | 15 | 1.7
6 | 6 | 16 | 2.0
UPDATE 2

query unordered
UPDATE t SET id = id + 100 WHERE id IN (1, 2) RETURNING *
----
id | a | b | c
101 | 1 | b1 | 1.0
102 | 2 | b2 | 2.0
UPDATE 2

query
SELECT id FROM t WHERE b = 'b1' OR a = 2 ORDER BY 1
----
id
101
102

query verbose
UPDATE t SET b = 'b3' WHERE id = 4
----
ERROR 23505: duplicate key value violates unique constraint "t_b_key"
DETAIL: Key (b)=(b3) already exists.

query
UPDATE t SET a = 3 WHERE id = 4
----
ERROR 23505: duplicate key value violates unique constraint "t_small"

query
UPDATE t SET (a, b) = (SELECT 50, t.b || '!'), c = DEFAULT WHERE id = 4 RETURNING *
----
id | a | b | c
4 | 50 | b4! | NULL
UPDATE 1

query
UPDATE t SET (a, c) = (7, 8) WHERE id = 3 RETURNING t
----
t
(3,7,b3,8.0)
UPDATE 1

query
UPDATE t SET a = 1, a = 2
----
ERROR 42601: multiple assignments to same column "a"

-- A row that a join brings twice is changed once.
query
UPDATE t SET a = a + 1000 FROM (VALUES (5), (5)) v (id) WHERE t.id = v.id RETURNING a
----
a
1015
UPDATE 1

query
DELETE FROM t USING (VALUES (6), (6)) v (id) WHERE t.id = v.id RETURNING t.id, new.id
----
id | id
6 | NULL
DELETE 1

query
WITH gone AS (DELETE FROM t WHERE id = 3 RETURNING *) SELECT (SELECT count(*) FROM t), id FROM gone
----
count | id
5 | 3

query
WITH unread AS (UPDATE t SET a = -1 WHERE id = 4) SELECT 1 AS one
----
one
1

query
SELECT * FROM t ORDER BY a
----
id | a | b | c
4 | -1 | b4! | NULL
101 | 1 | b1 | 1.0
102 | 2 | b2 | 2.0
5 | 1015 | b5 | 1.7

exec
CREATE TABLE keyless (n int); CREATE INDEX ON keyless (n); INSERT INTO keyless VALUES (1), (1), (2)
----

query
UPDATE keyless SET n = n + 1
----
UPDATE 3

query
DELETE FROM keyless WHERE n = 3
----
DELETE 1

query
SELECT * FROM keyless WHERE n = 2
----
n
2
2
