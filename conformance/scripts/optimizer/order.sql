-- An order that a query asks for survives the rewrites above it.

exec
CREATE TABLE items (id int PRIMARY KEY, kind int);
INSERT INTO items VALUES (1, 1), (2, 1), (3, 2)
----

-- The function has more rows than the table, and does not depend on it.
query
SELECT id, generate_series(1, 3) AS n FROM items WHERE id < 3 ORDER BY id DESC LIMIT 4
----
id | n
2 | 1
2 | 2
2 | 3
1 | 1

exec
CREATE TABLE words (word text COLLATE "en-x-icu");
INSERT INTO words VALUES ('b'), ('A'), ('B'), ('a'), ('a')
----

-- An aggregate that sorts its own input does so under the collation.
query
SELECT percentile_disc(0) WITHIN GROUP (ORDER BY word) AS first, array_agg(DISTINCT word) AS each FROM words
----
first | each
a | {a,A,b,B}

query
SELECT dense_rank('b') WITHIN GROUP (ORDER BY word), count(*) FILTER (WHERE word < ANY ('{B,NULL}')) AS below FROM words
----
dense_rank | below
3 | 4

-- A column keeps its collation through a set-returning function and a recursive query.
query
WITH RECURSIVE again (word) AS (SELECT word FROM words UNION SELECT word FROM again)
SELECT unnest(ARRAY[element]) AS word FROM again, unnest(ARRAY[word]) element ORDER BY 1
----
word
a
A
b
B

-- What an aggregate is sorted by is evaluated once, though the collation makes a key of its own.
query
SELECT percentile_disc(0.5) WITHIN GROUP (ORDER BY (SELECT max(other.word) FROM words other WHERE other.word = words.word)) FROM words
----
percentile_disc
A

exec
CREATE SEQUENCE draws;
SELECT mode() WITHIN GROUP (ORDER BY (nextval('draws') * 0)::text COLLATE "en-x-icu") FROM generate_series(1, 3)
----

query
SELECT currval('draws')
----
currval
3

query
SELECT DISTINCT ON (n) n FROM (VALUES (3), (NULL), (1), (3)) v (n)
----
n
1
3
NULL

query
SELECT DISTINCT ON (a, b) a, b FROM (VALUES (1, 'z'), (2, 'y'), (1, 'a'), (2, 'b'), (1, 'z')) v (a, b) ORDER BY a DESC FETCH FIRST ROW WITH TIES
----
a | b
2 | b
2 | y
