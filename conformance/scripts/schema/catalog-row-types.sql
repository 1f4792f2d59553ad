-- Tools look up every relation's row type, those of the catalogs too.
query
SELECT count(*) FROM pg_class c LEFT JOIN pg_type t ON (t.oid, t.typrelid) = (c.reltype, c.oid) WHERE relkind IN ('r', 'v') AND t.oid IS NULL
----
count
0

exec
CREATE FUNCTION own_schemas() RETURNS SETOF pg_namespace LANGUAGE plpgsql AS $$
  DECLARE found_row pg_namespace%ROWTYPE; wanted pg_namespace.nspname%TYPE := 'public';
  BEGIN SELECT * INTO found_row FROM pg_namespace WHERE nspname = wanted; RETURN NEXT found_row; END $$
----

query
SELECT nspname, pg_typeof(s) FROM own_schemas() s
----
nspname | pg_typeof
public | pg_namespace

query
SELECT 'information_schema.tables[]'::regtype, 'a'::information_schema.character_data, '7'::information_schema.cardinal_number + 1
----
regtype | character_data | ?column?
information_schema.tables[] | a | 8
