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

query
SELECT typname FROM pg_type WHERE typinput = 'array_in(cstring,oid,integer)'::regprocedure AND typelem = 'int4'::regtype
----
typname
_int4

query
SELECT typinput::regprocedure, typoutput::regprocedure, typreceive::regprocedure, typsend::regprocedure FROM pg_type WHERE typname IN ('_text', 'date', 'numeric', 'record') ORDER BY typname
----
typinput | typoutput | typreceive | typsend
array_in(cstring,oid,integer) | array_out(anyarray) | array_recv(internal,oid,integer) | array_send(anyarray)
date_in(cstring) | date_out(date) | date_recv(internal) | date_send(date)
numeric_in(cstring,oid,integer) | numeric_out(numeric) | numeric_recv(internal,oid,integer) | numeric_send(numeric)
record_in(cstring,oid,integer) | record_out(record) | record_recv(internal,oid,integer) | record_send(record)

query
SELECT ARRAY[0::oid] = '{0}' AS same, '[0:0]={1}'::oid[] = '{1}'::oid[] AS bounds_ignored
----
same | bounds_ignored
t | f

query
SELECT count(*) FROM pg_proc JOIN pg_cast ON ARRAY[casttarget]::oidvector = proargtypes WHERE proname = 'lower' AND castsource = 'varchar'::regtype
----
count
1
