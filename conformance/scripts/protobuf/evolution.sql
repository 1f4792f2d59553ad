exec verbose only=spandrel
CREATE OR REPLACE PROTO BUNDLE part AS $$ syntax = "proto3"; message Part { int32 id = 1; } message Spare {} $$
----

exec verbose only=spandrel
CREATE OR REPLACE PROTO BUNDLE shop AS $$ syntax = "proto3"; import "part";
  enum State { NEW = 0; SOLD = 1; }
  message Item { string name = 1; int32 count = 2; State state = 3; Part part = 4; } $$
----

exec only=spandrel
CREATE TABLE items (id int PRIMARY KEY, item Item, states State[], past Item[]);
CREATE INDEX by_name ON items (((item).name));
CREATE VIEW parts AS SELECT id, (item).part.id AS part FROM items;
INSERT INTO items VALUES (1, '\x0a016110071802220408011009 2a026869', '{SOLD,2}', ARRAY['\x3001'::Item]);
PREPARE everything AS SELECT item::text, states::text FROM items
----

query only=spandrel
EXECUTE everything
----
item | states
{"name":"a","count":7,"state":2,"part":{"id":1,"__unknown_fields":"EAk="},"__unknown_fields":"KgJoaQ=="} | {SOLD,2}

-- What was unknown becomes known, also through an import.
exec verbose only=spandrel
CREATE OR REPLACE PROTO BUNDLE shop AS $$ syntax = "proto3"; import "part";
  enum State { NEW = 0; SOLD = 1; LOST = 2; }
  message Item { string name = 1; int32 count = 2; State state = 3; Part part = 4; string note = 5; } $$
----

exec verbose only=spandrel
CREATE OR REPLACE PROTO BUNDLE part AS $$ syntax = "proto3"; message Part { int32 id = 1; int32 weight = 2; } $$
----

query only=spandrel
EXECUTE everything
----
item | states
{"name":"a","count":7,"state":"LOST","part":{"id":1,"weight":9},"note":"hi"} | {SOLD,LOST}

query only=spandrel
SELECT (item).note, (item).part.weight, (item).state = 'LOST' AS lost FROM items WHERE (item).name = 'a'
----
note | weight | lost
hi | 9 | t

query only=spandrel
SELECT ''::Spare
----
ERROR 42704: type "spare" does not exist

-- A stored value has a field 6 that is no string.
exec verbose only=spandrel
CREATE OR REPLACE PROTO BUNDLE shop AS $$ syntax = "proto3"; import "part";
  enum State { NEW = 0; SOLD = 1; LOST = 2; }
  message Item { string name = 1; int32 count = 2; State state = 3; Part part = 4; string note = 5; string code = 6; } $$
----
ERROR 42P17: a value in table "items" has an unknown field that the new one with its number does not fit
DETAIL: Field Item.code at byte 0 has wire type 0, which no string has.
HINT: Give the new field another number.

exec verbose only=spandrel
CREATE OR REPLACE PROTO BUNDLE shop AS $$ syntax = "proto3"; import "part";
  enum State { NEW = 0; SOLD = 1; LOST = 2; }
  message Item { string name = 1; string count = 2; State state = 3; Part part = 4; string note = 5; } $$
----
ERROR 42P17: incompatible change to message Item
DETAIL: Field count has type int32, and cannot become string.

exec verbose only=spandrel
CREATE OR REPLACE PROTO BUNDLE shop AS $$ syntax = "proto3"; import "part";
  enum State { NEW = 0; SOLD = 1; LOST = 2; }
  message Item { string name = 1; repeated int32 count = 2; State state = 3; Part part = 4; string note = 5; } $$
----
ERROR 42P17: incompatible change to message Item
DETAIL: Field count cannot become repeated.

exec verbose only=spandrel
CREATE OR REPLACE PROTO BUNDLE shop AS $$ syntax = "proto3"; import "part";
  enum State { NEW = 0; SOLD = 1; LOST = 2; }
  message Item { string name = 1; int32 count = 9; State state = 3; Part part = 4; string note = 5; } $$
----
ERROR 42P17: incompatible change to message Item
DETAIL: The number of count was 2, and cannot become 9.

exec verbose only=spandrel
CREATE OR REPLACE PROTO BUNDLE shop AS $$ syntax = "proto3"; import "part";
  enum State { NEW = 0; SOLD = 1; LOST = 2; }
  message Item { string name = 1;  State state = 3; Part part = 4; string note = 5; } $$
----
ERROR 42P17: incompatible change to message Item
DETAIL: count is gone, but its number is not reserved.
HINT: Add "reserved 2;".

exec verbose only=spandrel
CREATE OR REPLACE PROTO BUNDLE shop AS $$ syntax = "proto3"; import "part";
  enum State { NEW = 0; SOLD = 1; LOST = 2; }
  message Item { string name = 1; oneof choice { int32 count = 2; } State state = 3; Part part = 4; string note = 5; } $$
----
ERROR 42P17: incompatible change to message Item
DETAIL: Field count cannot move into or out of a oneof.

exec verbose only=spandrel
CREATE OR REPLACE PROTO BUNDLE shop AS $$ syntax = "proto3"; import "part";
  enum State { NEW = 0; SOLD = 1; LOST = 2; }
  message Item { string name = 1; int32 count = 2; State state = 3; Item part = 4; string note = 5; } $$
----
ERROR 42P17: incompatible change to message Item
DETAIL: Field part has type Part, and cannot become Item.

exec verbose only=spandrel
CREATE OR REPLACE PROTO BUNDLE shop AS $$ syntax = "proto3"; import "part";
  enum State { NEW = 0; SOLD = 2; LOST = 1; }
  message Item { string name = 1; int32 count = 2; State state = 3; Part part = 4; string note = 5; } $$
----
ERROR 42P17: incompatible change to enum State
DETAIL: The number of SOLD was 1, and cannot become 2.

-- An index, a view and an importer hold on to what they use.
exec verbose only=spandrel
CREATE OR REPLACE PROTO BUNDLE shop AS $$ syntax = "proto3"; import "part";
  enum State { NEW = 0; SOLD = 1; LOST = 2; }
  message Item { string title = 1; int32 count = 2; State state = 3; Part part = 4; string note = 5; } $$
----
ERROR 2BP01: cannot change type item in this way because index by_name depends on it

exec verbose only=spandrel
CREATE OR REPLACE PROTO BUNDLE part AS $$ syntax = "proto3"; message Part { reserved 1; int32 weight = 2; } $$
----
ERROR 2BP01: cannot change type part in this way because view parts depends on it

exec verbose only=spandrel
CREATE OR REPLACE PROTO BUNDLE part AS $$ syntax = "proto3"; message Part { int64 id = 1; int32 weight = 2; } $$
----
ERROR 2BP01: cannot change type part in this way because view parts depends on it

exec verbose only=spandrel
CREATE OR REPLACE PROTO BUNDLE part AS $$ syntax = "proto3";  $$
----
ERROR 42704: invalid .proto: type Part of field Item.part is not declared

exec only=spandrel
BEGIN
----

exec verbose only=spandrel
CREATE OR REPLACE PROTO BUNDLE shop AS $$ syntax = "proto3"; import "part";
  enum State { NEW = 0; SOLD = 1; LOST = 2; }
  message Item { string name = 1; int32 count = 2; State state = 3; Part part = 4; string remark = 5; } $$
----

query only=spandrel
SELECT (item).remark FROM items
----
remark
hi

exec only=spandrel
ROLLBACK
----

-- Renaming, widening and removing. A removed field keeps its bytes.
exec verbose only=spandrel
CREATE OR REPLACE PROTO BUNDLE shop AS $$ syntax = "proto3"; import "part";
  enum State { NEW = 0; GONE = 1; reserved 2; }
  message Item { string name = 1; int64 amount = 2; State state = 3; Part part = 4; reserved 5; } $$
----

query types only=spandrel
SELECT item, (item).amount, states, past FROM items
----
item:user | amount:int8 | states:user | past:user
{"name":"a","amount":"7","state":2,"part":{"id":1,"weight":9},"__unknown_fields":"KgJoaQ=="} | 7 | {GONE,2} | {"{\"__unknown_fields\":\"MAE=\"}"}

exec verbose only=spandrel
CREATE OR REPLACE PROTO BUNDLE shop AS $$ syntax = "proto3"; import "part";
  enum State { NEW = 0; GONE = 1; reserved 2; }
  message Item { string name = 1; int64 amount = 2; State state = 3; Part part = 4;  } $$
----
ERROR 42P17: incompatible change to message Item
DETAIL: Number 5 must stay reserved.

exec only=spandrel
CREATE TABLE orders (item Item DEFAULT '{"amount": 1}')
----

exec verbose only=spandrel
CREATE OR REPLACE PROTO BUNDLE shop AS $$ syntax = "proto3"; import "part";
  enum State { NEW = 0; GONE = 1; reserved 2; }
  message Item { string name = 1; int64 total = 2; State state = 3; Part part = 4; reserved 5; } $$
----
ERROR 2BP01: cannot change type item in this way because table orders depends on it

exec only=spandrel
CREATE VIEW spread AS SELECT (item).*, 'end' AS last FROM items
----

exec verbose only=spandrel
CREATE OR REPLACE PROTO BUNDLE shop AS $$ syntax = "proto3"; import "part";
  enum State { NEW = 0; GONE = 1; reserved 2; }
  message Item { string name = 1; int64 amount = 2; State state = 3; Part part = 4; reserved 5; string code = 7; } $$
----
ERROR 2BP01: this change would shift the columns of view spread
HINT: Name the message's fields in it, in place of *.

query only=spandrel
SELECT * FROM spread
----
name | amount | state | part | last
a | 7 | 2 | {"id":1,"weight":9} | end

exec only=spandrel
ALTER TYPE State ADD VALUE 'FOUND'
----
ERROR 42809: cannot alter type state because it is part of proto bundle shop

exec only=spandrel
CREATE PROTO BUNDLE two AS 'message Two { optional int32 a = 1 [default = 1]; }'
----

exec verbose only=spandrel
CREATE OR REPLACE PROTO BUNDLE two AS 'message Two { optional int32 a = 1 [default = 2]; }'
----
ERROR 42P17: incompatible change to message Two
DETAIL: Field a cannot take another default, which rows without it would show.

exec verbose only=spandrel
CREATE OR REPLACE PROTO BUNDLE two AS 'message Two { required int32 a = 1 [default = 1]; }'
----
ERROR 42P17: incompatible change to message Two
DETAIL: Field a cannot be required, since stored values may lack it.

exec only=spandrel
CREATE TABLE twos (two Two)
----

exec verbose only=spandrel
CREATE OR REPLACE PROTO BUNDLE two AS ''
----
ERROR 2BP01: cannot drop type two because other objects depend on it
DETAIL: column two of table twos depends on type two
HINT: Use DROP ... CASCADE to drop the dependent objects too.
