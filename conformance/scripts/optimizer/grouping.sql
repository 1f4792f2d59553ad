-- A grouped expression is found within a larger one, even where both are casts that change no value.

exec
CREATE TABLE parts (size int2, code varchar(3));
INSERT INTO parts VALUES (1, 'a'), (1, 'a')
----

query
SELECT size::int4::int8, code::text::varchar, count(*) FROM parts GROUP BY size::int4, code::text
----
size | code | count
1 | a | 2

-- The merged column is a cast of the narrower one.
query
SELECT size::int8 FROM parts LEFT JOIN (SELECT 1 AS size) other USING (size) GROUP BY size
----
size
1

-- A subquery's aggregate gives a row for an outer NULL too, though its filter rejects that NULL.
exec
CREATE TABLE maybe_null (a int);
INSERT INTO maybe_null VALUES (NULL), (1)
----

query
SELECT count(a) FROM maybe_null WHERE 0 <= (SELECT count(DISTINCT a + v) FROM (VALUES (1), (2)) AS one (v) WHERE a = a)
----
count
1
