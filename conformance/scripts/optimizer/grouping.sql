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
