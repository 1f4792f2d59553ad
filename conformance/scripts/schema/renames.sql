exec
CREATE SCHEMA app; SET search_path = app; CREATE TYPE size AS ENUM ('small', 'large');
  CREATE FUNCTION twice(n int) RETURNS int IMMUTABLE RETURN n * 2;
  CREATE TABLE box (id serial, size size DEFAULT 'small', tag text DEFAULT 'small', sizes size[],
  weight int CHECK (twice(box.weight) < 100), CHECK (size <> 'large'::size OR weight > 10));
  CREATE UNIQUE INDEX ON box (twice(weight)); CREATE VIEW light AS SELECT * FROM box WHERE weight < 5;
  INSERT INTO box (weight, sizes) VALUES (1, '{small,large}'); RESET search_path
----

exec
ALTER TABLE app.box RENAME weight TO grams; ALTER TABLE app.box RENAME TO crate; ALTER TABLE app.crate ADD weight int;
  ALTER SEQUENCE app.box_id_seq RENAME TO ids; ALTER FUNCTION app.twice RENAME TO doubled;
  ALTER TYPE app.size RENAME VALUE 'small' TO 'tiny'; ALTER TYPE app.size RENAME TO bulk;
  ALTER TYPE app.bulk ADD VALUE 'medium' BEFORE 'large'; ALTER SCHEMA app RENAME TO depot
----

query
INSERT INTO depot.crate (grams) VALUES (2) RETURNING *
----
id | size | tag | sizes | grams | weight
2 | tiny | small | NULL | 2 | NULL
INSERT 0 1

query
SELECT * FROM depot.light ORDER BY id
----
id | size | tag | sizes | weight
1 | tiny | small | {tiny,large} | 1
2 | tiny | small | NULL | 2

exec
INSERT INTO depot.crate (grams) VALUES (2)
----
ERROR 23505: duplicate key value violates unique constraint "box_twice_idx"

exec
INSERT INTO depot.crate (grams) VALUES (50)
----
ERROR 23514: new row for relation "crate" violates check constraint "box_weight_check"

query
SELECT enum_range(NULL::depot.bulk), 'medium'::depot.bulk < 'large'
----
enum_range | ?column?
{tiny,medium,large} | t

query
SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = 'depot.crate'::regclass ORDER BY conname
----
pg_get_constraintdef
CHECK (((size <> 'large'::depot.bulk) OR (grams > 10)))
NOT NULL id
CHECK ((depot.doubled(grams) < 100))

query
SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef ORDER BY adnum
----
pg_get_expr
nextval('depot.ids'::regclass)
'tiny'::depot.bulk
'small'::text

query
SELECT regexp_replace(pg_get_viewdef('depot.light'), '\s+', ' ', 'g') AS definition
----
definition
 SELECT id, size, tag, sizes, grams AS weight FROM depot.crate WHERE (grams < 5);

exec
ALTER TABLE depot.crate SET SCHEMA public
----

query
SELECT pg_get_serial_sequence('crate', 'id'), 'box_twice_idx'::regclass
----
pg_get_serial_sequence | regclass
public.ids | box_twice_idx

-- A join by name keeps the names that it was defined with, through aliases.
exec
CREATE TABLE lefts (k int, a int);
CREATE TABLE rights (k int, b int);
CREATE VIEW by_name AS SELECT k, a, r.b FROM lefts JOIN rights r USING (k);
ALTER TABLE lefts RENAME k TO key;
ALTER TABLE rights ADD a int;
DO $$ BEGIN EXECUTE 'CREATE VIEW by_name_again AS ' || pg_get_viewdef('by_name'); END $$
----

query
SELECT regexp_replace(pg_get_viewdef('by_name'), '\s+', ' ', 'g') AS definition
----
definition
 SELECT k, a, r.b FROM (lefts lefts(k, a) JOIN rights r(k, b, a_1) USING (k));
