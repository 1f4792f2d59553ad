exec only=spandrel
CREATE TABLE singers (region text, id int, PRIMARY KEY (region, id));
CREATE TABLE albums (region text, id int, title text, price numeric(6, 2), PRIMARY KEY (region, id, title)) INTERLEAVE IN PARENT singers;
CREATE INDEX by_price ON albums (price DESC);
INSERT INTO singers VALUES ('east', 1), ('east', 2), ('west', 1);
INSERT INTO albums VALUES ('east', 1, 'a', 5), ('east', 2, 'b', 15), ('west', 1, 'c', 25)
----

-- An interleaved table splits its root, and a boundary that exists is left alone.
exec only=spandrel
SELECT spandrel.split('singers', 'west'), spandrel.split('albums', 'east', 2), spandrel.split('singers_pkey', 'west'), spandrel.split('by_price', 10)
----

query only=spandrel
SELECT table_name, start_key, end_key, estimated_rows FROM spandrel.shards
----
table_name | start_key | end_key | estimated_rows
singers | NULL | east, 2 | 2
singers | east, 2 | west | 2
singers | west | NULL | 2
by_price | NULL | 10.00 | 2
by_price | 10.00 | NULL | 1

exec only=nodes
SELECT spandrel.move(shard_id, 2) FROM spandrel.shards WHERE start_key IN ('east, 2', '10.00')
----

query only=spandrel
SELECT region, id, title FROM singers JOIN albums USING (region, id) WHERE price > 1 ORDER BY region DESC, id DESC
----
region | id | title
west | 1 | c
east | 2 | b
east | 1 | a

exec only=spandrel
SELECT spandrel.merge(shard_id) FROM spandrel.shards WHERE start_key IS NULL
----

query only=spandrel
SELECT table_name, start_key, end_key, group_id FROM spandrel.shards
----
table_name | start_key | end_key | group_id
singers | NULL | west | 1
singers | west | NULL | 1
by_price | NULL | NULL | 1

query only=spandrel
SELECT title FROM albums WHERE price < 20 ORDER BY price DESC
----
title
b
a

exec only=spandrel
SELECT spandrel.split('albums', 'east', 1, 'a')
----
ERROR 22023: too many key values to split "albums"

exec only=spandrel
SELECT spandrel.split('singers', 'east', 'one')
----
ERROR 22P02: invalid input syntax for type integer: "one"

exec only=spandrel
SELECT spandrel.split('singers', NULL)
----
ERROR 22023: cannot split at a null key value

exec only=spandrel
SELECT spandrel.split('pg_class', 1)
----
ERROR 42809: only users' tables, and indexes that hold rows, can be split

exec only=spandrel
SELECT spandrel.move(1, 1)
----
ERROR 42704: shard 1 does not exist

exec only=spandrel
SELECT spandrel.move(shard_id, 9) FROM spandrel.shards
----
ERROR 42704: group 9 does not exist
