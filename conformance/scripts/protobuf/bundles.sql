query only=spandrel
CREATE PROTO BUNDLE "common/money.proto" AS 'syntax = "proto3"; package common; message Money { int64 units = 1; }'
----
CREATE PROTO BUNDLE

exec only=spandrel
CREATE PROTO BUNDLE shop AS $$
  syntax = "proto3";
  import "common/money.proto";
  import "google/protobuf/descriptor.proto";
  extend google.protobuf.FieldOptions { string note = 50000; }
  service Till { rpc Ring (Item) returns (Item); }
  message Item { common.Money price = 1 [(note) = "net"]; }
$$;
CREATE TABLE items (id int PRIMARY KEY, item Item);
INSERT INTO items VALUES (1, 'price { units: 5 }')
----

exec only=spandrel
CREATE PROTO BUNDLE shop AS ''
----
ERROR 42710: proto bundle "shop" already exists

exec only=spandrel
CREATE PROTO BUNDLE other AS 'message Item {}'
----
ERROR 42710: type "item" already exists

exec only=spandrel
CREATE PROTO BUNDLE other AS 'message Items {}'
----
ERROR 42710: type "items" already exists

-- An import names a bundle, never a file.
exec verbose only=spandrel
CREATE PROTO BUNDLE other AS 'import "package.json";'
----
ERROR 42704: imported proto bundle "package.json" does not exist
HINT: Create a proto bundle of that name in the same schema first. No file is read.

exec only=spandrel
CREATE OR REPLACE PROTO BUNDLE "common/money.proto" AS 'import "shop.proto";'
----
ERROR 42P17: invalid .proto: importing "shop.proto" would make a cycle

exec only=spandrel
CREATE PROTO BUNDLE other AS E'message A {\n  optional int32 a = ;\n}'
----
ERROR 42601: invalid .proto: illegal id ';' (line 2)

exec only=spandrel
CREATE PROTO BUNDLE other AS 'message A { optional int32 a = 1;'
----
ERROR 42601: invalid .proto: unexpected end of text (line 1)

exec only=spandrel
CREATE PROTO BUNDLE other AS 'syntax = "proto4"; message A {}'
----
ERROR 42P17: invalid .proto: syntax "proto4" is not known

exec only=spandrel
CREATE PROTO BUNDLE other AS 'message A { optional B b = 1; }'
----
ERROR 42704: invalid .proto: type B of field A.b is not declared

exec only=spandrel
CREATE PROTO BUNDLE other AS 'message A { optional int32 a = 1; optional int32 b = 1; }'
----
ERROR 42601: invalid .proto: duplicate id 1 in Type A

exec only=spandrel
CREATE PROTO BUNDLE other AS 'message A { optional int32 a = 19000; }'
----
ERROR 42P17: invalid .proto: field A.a cannot have the number 19000

exec only=spandrel
CREATE PROTO BUNDLE other AS 'message A { optional int32 a = 1; reserved 1; }'
----
ERROR 42P17: invalid .proto: number 1 is reserved in A

exec only=spandrel
CREATE PROTO BUNDLE other AS 'message A { optional int32 a_b = 1; optional int32 aB = 2; }'
----
ERROR 42P17: invalid .proto: field A.aB and another would both be called "aB"

exec only=spandrel
CREATE PROTO BUNDLE other AS 'message A { optional int32 a = 1 [default = 2147483648]; }'
----
ERROR 42P17: invalid .proto: field A.a cannot have this default

exec only=spandrel
CREATE PROTO BUNDLE other AS 'enum E {}'
----
ERROR 42P17: invalid .proto: enum E has no values

exec only=spandrel
CREATE PROTO BUNDLE other AS 'package google.protobuf; message Timestamp {}'
----
ERROR 42P17: invalid .proto: package google.protobuf is reserved

exec only=spandrel
CREATE PROTO BUNDLE other AS 'message A { optional group G = 1 {} }'
----
ERROR 0A000: the group A.g is not supported

exec only=spandrel
CREATE PROTO BUNDLE other AS 'message A { extensions 5; } extend A { optional int32 b = 5; }'
----
ERROR 0A000: the extension field b is not supported

exec only=spandrel
CREATE PROTO BUNDLE other AS 'message A { optional int32 __proto__ = 1; }'
----
ERROR 0A000: the name __proto__ in a .proto is not supported

exec only=spandrel
DO $$ BEGIN
  EXECUTE format('CREATE PROTO BUNDLE wide AS %L',
    (SELECT 'message A {' || string_agg(format('optional int32 f%s = %1$s;', n), '') || '}' FROM generate_series(1, 1001) n));
END $$
----
ERROR 54000: a message can have at most 1000 fields

-- What psql's \sf shows can be run.
exec only=spandrel
DO $$ BEGIN EXECUTE pg_get_functiondef('shop'::regproc); END $$
----

exec only=spandrel
BEGIN;
CREATE PROTO BUNDLE other AS 'enum E { A = 1; } message M { optional E e = 1; }';
CREATE TABLE others AS SELECT 'e: A'::M;
ROLLBACK
----

query only=spandrel
SELECT ''::M
----
ERROR 42704: type "m" does not exist

exec verbose only=spandrel
DROP TYPE Item
----
ERROR 2BP01: cannot drop type item because proto bundle shop requires it
HINT: You can drop proto bundle shop instead.

exec verbose only=spandrel
ALTER TYPE Item RENAME TO thing
----
ERROR 42809: cannot alter type item because it is part of proto bundle shop
HINT: Use CREATE OR REPLACE PROTO BUNDLE, or ALTER PROTO BUNDLE.

exec only=spandrel
ALTER FUNCTION shop RENAME TO store
----
ERROR 0A000: renaming or moving a proto bundle is not supported

query only=spandrel
SELECT shop()
----
ERROR 0A000: calling a function in language proto is not supported

exec verbose only=spandrel
DROP PROTO BUNDLE "common/money.proto"
----
ERROR 2BP01: cannot drop proto bundle "common/money.proto" because other objects depend on it
DETAIL: proto bundle shop depends on proto bundle "common/money.proto"\ncolumn item of table items depends on type item
HINT: Use DROP ... CASCADE to drop the dependent objects too.

-- Each schema has bundles of its own.
exec only=spandrel
CREATE ROLE proto_tenant;
CREATE SCHEMA tenant AUTHORIZATION proto_tenant;
REVOKE USAGE ON TYPE Item FROM PUBLIC;
SET ROLE proto_tenant;
CREATE PROTO BUNDLE tenant.shop AS 'package common; message Money { optional string text = 1; }'
----

query only=spandrel
SELECT 'text: "a"'::tenant.common.Money, 'units: 1'::common.Money
----
money | money
{"text":"a"} | {"units":"1"}

exec only=spandrel
CREATE PROTO BUNDLE mine AS ''
----
ERROR 42501: permission denied for schema public

exec only=spandrel
CREATE OR REPLACE PROTO BUNDLE shop AS ''
----
ERROR 42501: must be owner of proto bundle shop

exec only=spandrel
DROP PROTO BUNDLE shop
----
ERROR 42501: must be owner of proto bundle shop

exec only=spandrel
CREATE TABLE tenant.items (item Item)
----
ERROR 42501: permission denied for type item

exec only=spandrel
RESET ROLE;
ALTER PROTO BUNDLE shop OWNER TO proto_tenant
----

query only=spandrel
SELECT typnamespace::regnamespace, typname, typowner::regrole::text = 'proto_tenant' AS tenants FROM pg_type WHERE typname IN ('item', 'common.money') ORDER BY oid
----
typnamespace | typname | tenants
public | common.money | f
public | item | t
tenant | common.money | t

exec only=spandrel
REASSIGN OWNED BY proto_tenant TO CURRENT_USER;
DROP ROLE proto_tenant
----

query only=spandrel
DROP SCHEMA tenant CASCADE
----
NOTICE: drop cascades to proto bundle tenant.shop
DROP SCHEMA

query only=spandrel
DROP PROTO BUNDLE IF EXISTS nothing, "common/money.proto" CASCADE
----
NOTICE: proto bundle "nothing" does not exist, skipping
NOTICE: drop cascades to 2 other objects
DROP PROTO BUNDLE

query only=spandrel
SELECT * FROM items
----
id
1
