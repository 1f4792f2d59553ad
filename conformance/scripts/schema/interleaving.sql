exec only=spandrel
CREATE TABLE store (shop INT64, name STRING(20)) PRIMARY KEY (shop);
  CREATE TABLE sale (shop bigint, n bigint, day date, total int, PRIMARY KEY (shop, n))
  INTERLEAVE IN PARENT store ON DELETE CASCADE;
  INSERT INTO store VALUES (1, 'north'), (2, 'south');
  INSERT INTO sale VALUES (1, 1, NULL, 5), (1, 2, NULL, 6), (2, 1, '2020-02-02', 7)
----

exec only=spandrel
INSERT INTO store VALUES (NULL, 'nowhere')
----
ERROR 23502: null value in column "shop" of relation "store" violates not-null constraint

exec only=spandrel
INSERT INTO sale VALUES (3, 1)
----
ERROR 23503: insert or update on table "sale" violates foreign key constraint "sale_interleave"

query verbose only=spandrel
CREATE TABLE bad (n INT64, shop INT64) PRIMARY KEY (n, shop), INTERLEAVE IN PARENT store
----
ERROR 42P16: cannot interleave table "bad" in table "store"
DETAIL: Its key does not begin with the parent key (shop).
HINT: List the parent's key columns first, in the same order.

query verbose only=spandrel
CREATE TABLE bad (shop STRING, n INT64) PRIMARY KEY (shop, n), INTERLEAVE IN PARENT store
----
ERROR 42P16: cannot interleave table "bad" in table "store"
DETAIL: Key column "shop" does not have the type that it has in the parent.

query verbose only=spandrel
CREATE TABLE bad (shop INT64, n INT64) PRIMARY KEY (shop DESC, n), INTERLEAVE IN PARENT store
----
ERROR 42P16: cannot interleave table "bad" in table "store"
DETAIL: Key column "shop" does not have the direction that it has in the parent.

query verbose only=spandrel
CREATE INDEX bad ON sale (day) INTERLEAVE IN store
----
ERROR 42P16: cannot interleave index "bad" in table "store"
DETAIL: Its key does not begin with the parent key (shop).
HINT: List the parent's key columns first, in the same order.

exec only=spandrel
CREATE UNIQUE NULL_FILTERED INDEX by_day ON sale (shop, day DESC) STORING (total), INTERLEAVE IN store
----

query only=spandrel
SELECT pg_get_indexdef('by_day'::regclass)
----
pg_get_indexdef
CREATE UNIQUE INDEX by_day ON public.sale USING btree (shop, day DESC) INCLUDE (total) INTERLEAVE IN store WHERE ((shop IS NOT NULL) AND (day IS NOT NULL))

exec only=spandrel
INSERT INTO sale VALUES (2, 2, '2020-02-02', 1)
----
ERROR 23505: duplicate key value violates unique constraint "by_day"

exec only=spandrel
ALTER TABLE sale DROP CONSTRAINT sale_pkey
----
ERROR 0A000: changing the primary key of interleaved table "sale" is not supported

exec only=spandrel
DROP TABLE store
----
ERROR 2BP01: cannot drop table store because other objects depend on it

exec only=spandrel
TRUNCATE store
----
ERROR 0A000: cannot truncate a table referenced in a foreign key constraint

exec only=spandrel
ALTER TABLE sale ALTER total TYPE text; DELETE FROM store WHERE shop = 1
----

query only=spandrel
SELECT name, total FROM store JOIN sale USING (shop)
----
name | total
south | 7

exec only=spandrel
CREATE TABLE d3 (shop INT64, n INT64) PRIMARY KEY (shop, n), INTERLEAVE IN PARENT sale;
  CREATE TABLE d4 (shop INT64, n INT64) PRIMARY KEY (shop, n), INTERLEAVE IN PARENT d3;
  CREATE TABLE d5 (shop INT64, n INT64) PRIMARY KEY (shop, n), INTERLEAVE IN PARENT d4;
  CREATE TABLE d6 (shop INT64, n INT64) PRIMARY KEY (shop, n), INTERLEAVE IN PARENT d5;
  CREATE TABLE d7 (shop INT64, n INT64) PRIMARY KEY (shop, n), INTERLEAVE IN PARENT d6
----

query verbose only=spandrel
CREATE TABLE d8 (shop INT64, n INT64) PRIMARY KEY (shop, n), INTERLEAVE IN PARENT d7
----
ERROR 42P16: cannot interleave table "d8" in table "d7"
DETAIL: Tables can be interleaved at most 7 deep.

-- What pg_dump makes of interleaving and directions: parameters of a key that is added after the rows.
exec
CREATE TABLE "Depot" (n int);
CREATE TABLE bin (n int, "Day" date, note text);
CREATE INDEX ON bin (note);
INSERT INTO "Depot" VALUES (1), (2);
INSERT INTO bin VALUES (1, '2020-01-01', 'a'), (1, '2020-01-02', 'b'), (3, '2020-01-01', 'c');
ALTER TABLE "Depot" ADD PRIMARY KEY (n)
----

exec
ALTER TABLE bin ADD PRIMARY KEY (n, "Day") WITH (interleave_in = '"Depot"', interleave_on_delete = 'cascade')
----
ERROR 23503: insert or update on table "bin" violates foreign key constraint "bin_interleave"

exec
ALTER TABLE bin ADD PRIMARY KEY (n, "Day") WITH (descending = 'note')
----
ERROR 22023: invalid value for parameter "descending": note

exec
DELETE FROM bin WHERE n = 3;
ALTER TABLE bin ADD PRIMARY KEY (n, "Day")
  WITH (fillfactor = 90, descending = '"Day"', interleave_in = '"Depot"', interleave_on_delete = 'cascade')
----

query
SELECT unnest(reloptions) AS option FROM pg_class WHERE relname IN ('bin_pkey', 'Depot_pkey')
----
option
fillfactor=90
descending="Day"
interleave_in=public."Depot"
interleave_on_delete=cascade

query
SELECT count(*) FROM bin WHERE note > 'a'
----
count
1

exec
DELETE FROM "Depot" WHERE n = 1
----

query
SELECT count(*) FROM bin
----
count
0
