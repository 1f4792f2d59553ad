exec
CREATE DOMAIN cents AS int CHECK (VALUE >= 0);
CREATE TYPE pair AS (low int, tags text[]);
CREATE FUNCTION twice(int) RETURNS int IMMUTABLE RETURN 2 * $1;
CREATE TABLE lines (id int PRIMARY KEY, price cents, sizes int[], doubled int GENERATED ALWAYS AS (id * 2) STORED CHECK (twice(doubled) > 0));
CREATE VIEW dear AS SELECT twice(id) FROM lines WHERE price > 9;
CREATE FUNCTION total() RETURNS bigint RETURN (SELECT sum(twice(price)) FROM lines)
----

query
SELECT view_name, table_name, column_name FROM information_schema.view_column_usage WHERE view_schema = 'public' ORDER BY 3
----
view_name | table_name | column_name
dear | lines | id
dear | lines | price

query
SELECT routine_name, table_name, column_name FROM information_schema.routine_column_usage WHERE routine_schema = 'public'
----
routine_name | table_name | column_name
total | lines | price

query
SELECT table_name, specific_name LIKE 'twice%' FROM information_schema.view_routine_usage WHERE table_schema = 'public'
----
table_name | ?column?
dear | t

query
SELECT column_name, dependent_column FROM information_schema.column_column_usage
----
column_name | dependent_column
id | doubled

query
SELECT domain_name, column_name FROM information_schema.column_domain_usage WHERE table_schema = 'public'
----
domain_name | column_name
cents | price

query
SELECT constraint_name, domain_name FROM information_schema.domain_constraints WHERE domain_schema = 'public'
----
constraint_name | domain_name
cents_check | cents

query
SELECT attribute_name, data_type, attribute_udt_name FROM information_schema.attributes ORDER BY ordinal_position
----
attribute_name | data_type | attribute_udt_name
low | integer | int4
tags | ARRAY | _text

query
SELECT object_name, object_type, collection_type_identifier, data_type FROM information_schema.element_types WHERE object_schema = 'public' ORDER BY 1
----
object_name | object_type | collection_type_identifier | data_type
lines | TABLE | 3 | integer
pair | USER-DEFINED TYPE | 2 | text

exec
ALTER TABLE lines REPLICA IDENTITY USING INDEX lines_pkey;
CLUSTER lines USING lines_pkey
----

query
SELECT relreplident, indisreplident, indisclustered, (information_schema._pg_expandarray(indkey)).n FROM pg_class JOIN pg_index ON indrelid = oid WHERE relname = 'lines'
----
relreplident | indisreplident | indisclustered | n
i | t | t | 1

query
SELECT information_schema._pg_numeric_precision(information_schema._pg_truetypid(a.*, t.*), information_schema._pg_truetypmod(a.*, t.*)) FROM pg_attribute a JOIN pg_type t ON t.oid = atttypid WHERE attrelid = 'lines'::regclass AND attname = 'price'
----
_pg_numeric_precision
32

query
SELECT pg_size_bytes('1.5 kB'), pg_size_bytes('-2e1mb'), pg_size_bytes('7'), pg_column_size(1), pg_column_size('abc'::text), pg_column_size(12345.60), pg_column_size('{"a": [1, "b"]}'::jsonb)
----
pg_size_bytes | pg_size_bytes | pg_size_bytes | pg_column_size | pg_column_size | pg_column_size | pg_column_size
1536 | -20971520 | 7 | 4 | 7 | 12 | 41

query
SELECT pg_size_bytes('1 kiB')
----
ERROR 22023: invalid size: "1 kiB"

query
SELECT catcode, count(*) FROM pg_get_keywords() GROUP BY 1 ORDER BY 1
----
catcode | count
C | 63
R | 78
T | 23
U | 330
