query
SELECT 'a=>1'::hstore
----
ERROR 42704: type "hstore" does not exist

exec
CREATE SCHEMA ext;
CREATE EXTENSION hstore SCHEMA ext;
CREATE TABLE items (id int PRIMARY KEY, attrs ext.hstore DEFAULT '')
----

-- Its type is in the extension's schema, which is how a dump names it.
query
SELECT format_type(atttypid, -1), pg_get_expr(adbin, adrelid) FROM pg_attribute JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum) WHERE attrelid = 'items'::regclass
----
format_type | pg_get_expr
ext.hstore | ''::ext.hstore

exec
SET search_path = public, ext;
INSERT INTO items VALUES (1, 'size => 10, "a b"=>"x\"y", n=>null, q=>"NULL", size=>11'), (2, 'size=>12,'), (3, '')
----

query
SELECT attrs, attrs -> 'size', attrs['q'], attrs ? 'n', defined(attrs, 'n'), attrs @> 'size=>12', attrs ?| '{n,z}', attrs ?& '{}' FROM items ORDER BY id
----
attrs | ?column? | attrs | ?column? | defined | ?column? | ?column? | ?column?
"n"=>NULL, "q"=>"NULL", "a b"=>"x\"y", "size"=>"10" | 10 | 'NULL' | t | f | f | t | t
"size"=>"12" | 12 | NULL | f | f | t | f | t
'' | NULL | NULL | f | f | f | f | t

query
SELECT attrs || 'size=>1', attrs - 'n'::text, attrs - '{n,q}'::text[], attrs - 'size=>10,q=>x'::hstore, slice(attrs, '{q,z}'), attrs -> '{z,size}'::text[] FROM items WHERE id = 1
----
?column? | ?column? | ?column? | ?column? | slice | ?column?
"n"=>NULL, "q"=>"NULL", "a b"=>"x\"y", "size"=>"1" | "q"=>"NULL", "a b"=>"x\"y", "size"=>"10" | "a b"=>"x\"y", "size"=>"10" | "n"=>NULL, "q"=>"NULL", "a b"=>"x\"y" | "q"=>"NULL" | {NULL,10}

query
SELECT akeys(attrs), avals(attrs), %% attrs, %# attrs, attrs::jsonb, hstore_to_json_loose(attrs) FROM items ORDER BY id
----
akeys | avals | ?column? | ?column? | attrs | hstore_to_json_loose
{n,q,"a b",size} | {NULL,"NULL","x\"y",10} | {n,NULL,q,"NULL","a b","x\"y",size,10} | {{n,NULL},{q,"NULL"},{"a b","x\"y"},{size,10}} | {"n": null, "q": "NULL", "a b": "x\"y", "size": "10"} | {"n": null, "q": "NULL", "a b": "x\"y", "size": 10}
{size} | {12} | {size,12} | {{size,12}} | {"size": "12"} | {"size": 12}
{} | {} | {} | {} | {} | {}

query
SELECT key, value FROM items, each(attrs) WHERE id = 1 ORDER BY key
----
key | value
a b | x"y
n | NULL
q | 'NULL'
size | 10

query
SELECT hstore('a', NULL), hstore('{a,1,b,2}'::text[]), hstore('{a,b}'::text[], NULL::text[]), hstore(items), items #= 'id=>7' FROM items WHERE id = 2
----
hstore | hstore | hstore | hstore | ?column?
"a"=>NULL | "a"=>"1", "b"=>"2" | "a"=>NULL, "b"=>NULL | "id"=>"2", "attrs"=>"\"size\"=>\"12\"" | (7,"""size""=>""12""")

query
SELECT 'a=>'::hstore
----
ERROR 42601: syntax error in hstore: unexpected end of string

query
SELECT 'a=b'::hstore
----
ERROR 42601: syntax error in hstore, near "=" at position 1

query
SELECT hstore('{a}'::text[])
----
ERROR 2202E: array must have even number of elements

exec
CREATE INDEX ON items USING gin (attrs)
----

query
SELECT id FROM items WHERE attrs ? 'q'
----
id
1

query
UPDATE items SET attrs['colour'] = 'red' WHERE id = 2 RETURNING attrs
----
attrs
"size"=>"12", "colour"=>"red"
UPDATE 1

query
DROP EXTENSION hstore
----
ERROR 2BP01: cannot drop extension hstore because other objects depend on it
