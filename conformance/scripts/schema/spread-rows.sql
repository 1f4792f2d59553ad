-- A stored query that spreads a row into columns keeps to the fields that the row's type had.
exec
CREATE TYPE pair AS (a int, b int);
CREATE TABLE holder (p pair, z int);
INSERT INTO holder VALUES ((1, 2), 9);
CREATE FUNCTION pairs() RETURNS SETOF pair LANGUAGE sql AS 'SELECT p FROM holder';
CREATE VIEW by_star AS SELECT (p).*, z FROM holder;
CREATE VIEW by_unnest AS SELECT each.*, z FROM holder, unnest(ARRAY[p]) each;
CREATE VIEW by_aliases AS SELECT * FROM pairs() WITH ORDINALITY AS f (x, y, place);
CREATE VIEW by_union AS SELECT * FROM pairs() UNION ALL SELECT 3, 4;
CREATE VIEW by_outer_name AS SELECT (SELECT z FROM pairs()) AS z FROM holder;
CREATE VIEW whole AS SELECT f FROM pairs() f;
CREATE MATERIALIZED VIEW kept AS SELECT (p).*, z FROM holder;
ALTER TYPE pair ADD ATTRIBUTE z int;
UPDATE holder SET p.z = 5;
REFRESH MATERIALIZED VIEW kept
----

query
SELECT * FROM by_star, by_unnest, kept
----
a | b | z | a | b | z | a | b | z
1 | 2 | 9 | 1 | 2 | 9 | 1 | 2 | 9

query
SELECT * FROM by_aliases, by_outer_name, whole
----
x | y | place | z | f
1 | 2 | 1 | 9 | (1,2,5)

query unordered
SELECT * FROM by_union
----
a | b
1 | 2
3 | 4

query
SELECT pg_get_viewdef('by_star') LIKE '%(p).z%' AS has_new_field
----
has_new_field
f

exec
ALTER TYPE pair RENAME ATTRIBUTE a TO first
----

query
SELECT * FROM by_star, by_unnest
----
a | b | z | a | b | z
1 | 2 | 9 | 1 | 2 | 9

-- A field that a star stands for is in use, even if the next field has its type.
exec
DROP VIEW by_aliases, by_union, by_unnest;
DROP MATERIALIZED VIEW kept;
CREATE VIEW second_only AS SELECT y FROM pairs() AS f (x, y);
CREATE VIEW hidden_star AS SELECT x FROM (SELECT * FROM pairs()) AS s (x)
----

exec
ALTER TYPE pair DROP ATTRIBUTE first CASCADE
----

query unordered
SELECT viewname FROM pg_views WHERE schemaname = 'public'
----
viewname
by_outer_name
second_only
whole

query
SELECT * FROM second_only, whole
----
y | f
2 | (2,5)

-- A table's row type follows the same rules.
exec
CREATE TABLE item (a int, b int);
INSERT INTO item VALUES (1, 2);
CREATE FUNCTION items() RETURNS SETOF item LANGUAGE sql AS 'SELECT * FROM item';
CREATE VIEW from_items AS SELECT *, 7 AS z FROM items();
CREATE VIEW from_row AS SELECT (i).*, 7 AS z FROM (SELECT items() AS i) s;
CREATE VIEW whole_item AS SELECT item FROM item;
CREATE VIEW item_as_json AS SELECT to_jsonb(item) FROM item;
ALTER TABLE item ADD c int DEFAULT 3;
ALTER TABLE item RENAME a TO first
----

query
SELECT * FROM from_items, from_row
----
a | b | z | a | b | z
1 | 2 | 7 | 1 | 2 | 7

query
SELECT * FROM whole_item, item_as_json
----
item | to_jsonb
(1,2,3) | {"b": 2, "c": 3, "first": 1}

-- A whole row does not hold its columns, but a field that is taken from it does.
exec
DROP VIEW from_items, from_row;
DROP FUNCTION items;
DROP VIEW whole_item;
CREATE VIEW one_field AS SELECT (item).b FROM item;
ALTER TABLE item DROP c
----

query
SELECT * FROM item_as_json, one_field
----
to_jsonb | b
{"b": 2, "first": 1} | 2

exec
CREATE VIEW all_fields AS SELECT (item).* FROM item;
ALTER TABLE item ADD d int;
ALTER TABLE item DROP b CASCADE
----

query unordered
SELECT viewname FROM pg_views WHERE viewname IN ('one_field', 'all_fields', 'item_as_json')
----
viewname
item_as_json

exec
CREATE TABLE parted (a int) PARTITION BY LIST (a);
CREATE TABLE parted_one PARTITION OF parted FOR VALUES IN (1);
INSERT INTO parted VALUES (1);
CREATE VIEW from_parted AS SELECT (parted).*, to_jsonb(parted) FROM parted;
ALTER TABLE parted ADD b int DEFAULT 2
----

query
SELECT * FROM from_parted
----
a | to_jsonb
1 | {"a": 1, "b": 2}

-- Rows that a view spells out get NULL for a new field, and lose a dropped one.
exec
CREATE TYPE triple AS (a int, b int, c int);
CREATE VIEW spelled AS SELECT ROW(1, 2, 3)::triple AS built, '(4,5,6)'::triple AS written;
ALTER TYPE triple DROP ATTRIBUTE a, ADD ATTRIBUTE d int
----

query
SELECT * FROM spelled
----
built | written
(2,3,) | (5,6,)

-- A new last field is not the one that was dropped from its place.
exec
CREATE TYPE couple AS (a int, b int);
CREATE VIEW spelled_couple AS SELECT ROW(1, 2)::couple AS built, '(3,4)'::couple AS written;
ALTER TYPE couple DROP ATTRIBUTE b, ADD ATTRIBUTE c int
----

query
SELECT * FROM spelled_couple
----
built | written
(1,) | (3,)
