-- The smaller side of a semi or anti join is hashed, and nearly all of its rows have one of two keys.

exec
CREATE TABLE few AS SELECT g AS id, g % 3 AS kind FROM generate_series(1, 9000) g;
CREATE TABLE many AS SELECT g AS id, g % 2 AS kind FROM generate_series(1, 40000) g
----

query
SELECT count(*), sum(id) FROM few WHERE EXISTS (SELECT FROM many WHERE many.kind = few.kind AND many.id <> few.id)
----
count | sum
6000 | 27003000

query
SELECT count(*) FROM few WHERE NOT EXISTS (SELECT FROM many WHERE many.kind = few.kind AND many.id * 100 > few.id)
----
count
3000
