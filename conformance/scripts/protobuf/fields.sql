exec only=spandrel
CREATE PROTO BUNDLE ads AS $$
  syntax = "proto3";
  package ads;
  import "google/protobuf/timestamp.proto";
  enum Status { UNKNOWN = 0; PAUSED = 2; ENABLED = 1; }
  message Feature { string name = 1; Status status = 2; repeated int64 ids = 3; }
  message Info {
    message Address { string city = 1; optional int32 floor = 2; }
    string country_code = 1;
    Address address = 2;
    repeated Feature feature = 3;
    map<string, int64> limits = 4;
    oneof contact { string email = 5; uint64 phone = 6; }
    google.protobuf.Timestamp joined = 7;
    Info referrer = 8;
  }
$$;
CREATE TABLE customers (id int PRIMARY KEY, info ads.Info)
----

-- JSON, the text format and wire bytes.
exec only=spandrel
INSERT INTO customers VALUES
  (1, '{"countryCode": "US", "address": {"city": "Zürich", "floor": 0}, "limits": {"day": 5, "week": "9007199254740993"},
        "feature": [{"name": "a", "status": "ENABLED", "ids": [1, -2]}, {"name": "b", "status": 2}], "joined": "2020-01-02T03:04:05Z"}'),
  (2, 'country_code: "CH" phone: 18446744073709551615 feature { name: "c" status: ENABLED } referrer { referrer { email: "x@y" } }'),
  (3, '\x0a024652'),
  (4, ''),
  (5, NULL)
----

query only=spandrel
SELECT * FROM customers ORDER BY id
----
id | info
1 | {"country_code":"US","address":{"city":"Zürich","floor":0},"feature":[{"name":"a","status":"ENABLED","ids":["1","-2"]},{"name":"b","status":"PAUSED"}],"limits":{"day":"5","week":"9007199254740993"},"joined":"2020-01-02T03:04:05Z"}
2 | {"country_code":"CH","feature":[{"name":"c","status":"ENABLED"}],"phone":"18446744073709551615","referrer":{"referrer":{"email":"x@y"}}}
3 | {"country_code":"FR"}
4 | {}
5 | NULL

-- A field that is not set has its default, but a message is NULL.
query types only=spandrel
SELECT (info).country_code, (info).address.city, (info).address.floor, (info).address.has_floor, (info).has_address,
  (info).phone, (info).referrer.referrer.email, (info).feature[1].status, (info).feature[1].ids, (info).joined.seconds
FROM customers ORDER BY id
----
country_code:text | city:text | floor:int4 | has_floor:bool | has_address:bool | phone:numeric | email:text | status:user | ids:1016 | seconds:int8
US | Zürich | 0 | t | t | 0 | NULL | ENABLED | {1,-2} | 1577934245
CH | NULL | NULL | NULL | f | 18446744073709551615 | x@y | ENABLED | {} | NULL
FR | NULL | NULL | NULL | f | 0 | NULL | NULL | NULL | NULL
'' | NULL | NULL | NULL | f | 0 | NULL | NULL | NULL | NULL
NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL

query only=spandrel
SELECT ((info).address).* FROM customers WHERE id = 1
----
city | floor
Zürich | 0

exec verbose only=spandrel
SELECT (info).has_country_code FROM customers
----
ERROR 42703: field "has_country_code" does not exist in message ads.Info
DETAIL: Field country_code does not record whether it is set.

query only=spandrel
SELECT (info).name FROM customers
----
ERROR 42703: field "name" does not exist in message ads.Info

query only=spandrel
SELECT c.id, f.name, f.status, i FROM customers c, unnest((c.info).feature) f LEFT JOIN LATERAL unnest(f.ids) i ON true
ORDER BY f.status, c.id, i
----
id | name | status | i
1 | a | ENABLED | -2
1 | a | ENABLED | 1
2 | c | ENABLED | NULL
1 | b | PAUSED | NULL

query only=spandrel
SELECT id, key, value FROM customers, unnest((info).limits) ORDER BY key
----
id | key | value
1 | day | 5
1 | week | 9007199254740993

query only=spandrel
SELECT f.status, f.status::int, count(*) FROM customers, unnest((info).feature) f WHERE f.status <> 'UNKNOWN' GROUP BY f.status ORDER BY 1
----
status | status | count
ENABLED | 1 | 2
PAUSED | 2 | 1

query only=spandrel
SELECT enum_range(NULL::ads.Status), 7::ads.Status, '2'::ads.Status
----
enum_range | status | status
{UNKNOWN,ENABLED,PAUSED} | 7 | PAUSED

query only=spandrel
SELECT 'DISABLED'::ads.Status
----
ERROR 22P02: invalid input value for enum ads.status: "DISABLED"

query only=spandrel
SELECT info::bytea, info::jsonb, to_jsonb(c) FROM customers c WHERE id = 3
----
info | info | to_jsonb
\x0a024652 | {"country_code": "FR"} | {"id": 3, "info": {"country_code": "FR"}}

query only=spandrel
SELECT jsonb_build_object('address', jsonb_build_object('floor', 3))::ads.Info, '\x0a024652'::bytea::ads.Info,
  ARRAY['city: "Bern"']::ads.Info.Address[]
----
jsonb_build_object | info | array
{"address":{"floor":3}} | {"country_code":"FR"} | {"{\"city\":\"Bern\"}"}

-- Equal messages may have different bytes.
query only=spandrel
SELECT DISTINCT info FROM customers
----
ERROR 42883: could not identify an equality operator for type ads.info

-- Assigning to a member of a oneof clears the others, and NULL clears a field.
exec only=spandrel
UPDATE customers SET info.email = 'a@b', info.address.city = 'Bern', info.referrer = NULL, info.feature[1].ids = '{7,8}' WHERE id IN (2, 5)
----

query only=spandrel
SELECT info FROM customers WHERE id IN (2, 5) ORDER BY id
----
info
{"country_code":"CH","address":{"city":"Bern"},"feature":[{"name":"c","status":"ENABLED","ids":["7","8"]}],"email":"a@b"}
{"address":{"city":"Bern"},"feature":[{"ids":["7","8"]}],"email":"a@b"}

exec only=spandrel
UPDATE customers SET info.phone = -1
----
ERROR 22003: value is out of range for uint64 field phone

exec only=spandrel
UPDATE customers SET info.feature = '{NULL}' WHERE id = 4
----
ERROR 22004: repeated field feature cannot hold NULL

exec only=spandrel
UPDATE customers SET info.limits = (SELECT (info).limits FROM customers WHERE id = 1) WHERE id = 4;
ALTER TABLE customers ADD city text GENERATED ALWAYS AS ((info).address.city) STORED;
ALTER TABLE customers ADD CHECK ((info).address.floor < 200);
CREATE UNIQUE INDEX by_country ON customers (((info).country_code)) WHERE (info).country_code <> '';
CREATE INDEX by_status ON customers (((info).feature[1].status));
INSERT INTO customers SELECT n, jsonb_build_object('country_code', 'C' || n) FROM generate_series(10, 3000) n;
ANALYZE customers
----

query only=spandrel
EXPLAIN (COSTS OFF) SELECT id FROM customers WHERE (info).feature[1].status = 'ENABLED'
----
QUERY PLAN
DistributedUnion by_status  shards: (info).feature[1].status = 'ENABLED'
  DistributedApply inner
    Scan by_status  as: customers  seek: (info).feature[1].status = 'ENABLED'
    DistributedUnion customers  shards: id = id
      Scan customers  seek: id = id

query only=spandrel
SELECT id, city, (info).limits FROM customers WHERE (info).feature[1].status = 'ENABLED' OR id = 4 ORDER BY id
----
id | city | limits
1 | Zürich | {"(day,5)","(week,9007199254740993)"}
2 | Bern | {}
4 | NULL | {"(day,5)","(week,9007199254740993)"}

exec only=spandrel
INSERT INTO customers VALUES (6, 'country_code: "US"')
----
ERROR 23505: duplicate key value violates unique constraint "by_country"

exec only=spandrel
INSERT INTO customers VALUES (6, 'address { floor: 200 }')
----
ERROR 23514: new row for relation "customers" violates check constraint "customers_info_check"

-- Text names fields, which may be renamed.
exec only=spandrel
CREATE INDEX ON customers ((info::jsonb))
----
ERROR 42P17: functions in index expression must be marked IMMUTABLE

query only=spandrel
SELECT pg_get_indexdef('by_country'::regclass), format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = 'customers'::regclass AND attname = 'info'
----
pg_get_indexdef | format_type
CREATE UNIQUE INDEX by_country ON public.customers USING btree (((info).country_code)) WHERE ((info).country_code <> ''::text) | "ads.info"

exec only=spandrel
CREATE DOMAIN located AS ads.Info CHECK ((VALUE).has_address);
CREATE FUNCTION city_of(who located) RETURNS text LANGUAGE plpgsql AS $$ BEGIN who.address.city := upper(who.address.city); RETURN who.address.city; END $$
----

query only=spandrel
SELECT city_of(info) FROM customers WHERE id = 1
----
city_of
ZÜRICH

query only=spandrel
SELECT city_of('')
----
ERROR 23514: value for domain located violates check constraint "located_check"
