exec only=spandrel
CREATE PROTO BUNDLE kinds AS $$
  syntax = "proto3";
  import "google/protobuf/any.proto";
  import "google/protobuf/struct.proto";
  import "google/protobuf/timestamp.proto";
  import "google/protobuf/wrappers.proto";
  message Numbers {
    int32 a = 1; sint32 b = 2; sfixed32 c = 3; uint32 d = 4; fixed32 e = 5;
    int64 f = 6; sint64 g = 7; sfixed64 h = 8; uint64 i = 9; fixed64 j = 10;
    float k = 11; double l = 12; bool m = 13; bytes n = 14;
  }
  message Node { int32 id = 1; string name = 2; Node next = 3; repeated Node all = 4; repeated int32 list = 5; map<int32, string> names = 6; }
  message Known { google.protobuf.Any any = 1; google.protobuf.Struct struct = 2; google.protobuf.Timestamp at = 3; google.protobuf.Int64Value big = 4;
    repeated google.protobuf.Value items = 5; }
$$;
CREATE PROTO BUNDLE old AS $$
  enum Size { LARGE = 3; SMALL = 1; }
  message Old {
    required int32 id = 1;
    optional int64 top = 2 [default = 9223372036854775807];
    optional string word = 3 [default = "é"];
    optional Size size = 4;
    optional bool flag = 5 [default = true];
    optional float ratio = 6 [default = -inf];
    optional bytes raw = 7 [default = "\001\xff"];
  }
$$;
CREATE TABLE extremes (id int PRIMARY KEY, v Numbers);
INSERT INTO extremes VALUES
  (1, '{"a": -2147483648, "b": -2147483648, "c": -2147483648, "f": -9223372036854775808, "g": -9223372036854775808, "h": -9223372036854775808, "k": "NaN", "l": -0.0}'),
  (2, '{"a": 2147483647, "b": 2147483647, "c": 2147483647, "d": 4294967295, "e": 4294967295, "f": 9223372036854775807, "g": 9223372036854775807,
        "h": 9223372036854775807, "i": 18446744073709551615, "j": 18446744073709551615, "k": 0.5, "l": 1e300, "m": true, "n": "AP8="}'),
  (3, '{"f": 9.007199254740993e15, "g": -9007199254740992, "h": -9007199254740991, "i": 9007199254740991, "j": 4294967296}')
----

query types only=spandrel
SELECT (v).* FROM extremes ORDER BY id
----
a:int4 | b:int4 | c:int4 | d:int8 | e:int8 | f:int8 | g:int8 | h:int8 | i:numeric | j:numeric | k:float4 | l:float8 | m:bool | n:bytea
-2147483648 | -2147483648 | -2147483648 | 0 | 0 | -9223372036854775808 | -9223372036854775808 | -9223372036854775808 | 0 | 0 | NaN | -0 | f | \x
2147483647 | 2147483647 | 2147483647 | 4294967295 | 4294967295 | 9223372036854775807 | 9223372036854775807 | 9223372036854775807 | 18446744073709551615 | 18446744073709551615 | 0.5 | 1e+300 | t | \x00ff
0 | 0 | 0 | 0 | 0 | 9007199254740993 | -9007199254740992 | -9007199254740991 | 9007199254740991 | 4294967296 | 0 | 0 | f | \x

query only=spandrel
SELECT v, v::text::Numbers::bytea = v::bytea AS same FROM extremes ORDER BY id
----
v | same
{"a":-2147483648,"b":-2147483648,"c":-2147483648,"f":"-9223372036854775808","g":"-9223372036854775808","h":"-9223372036854775808","k":"NaN","l":"-0"} | t
{"a":2147483647,"b":2147483647,"c":2147483647,"d":4294967295,"e":4294967295,"f":"9223372036854775807","g":"9223372036854775807","h":"9223372036854775807","i":"18446744073709551615","j":"18446744073709551615","k":0.5,"l":1e+300,"m":true,"n":"AP8="} | t
{"f":"9007199254740993","g":"-9007199254740992","h":"-9007199254740991","i":"9007199254740991","j":"4294967296"} | t

query only=spandrel
SELECT (''::Numbers).*
----
a | b | c | d | e | f | g | h | i | j | k | l | m | n
0 | 0 | 0 | 0 | 0 | 0 | 0 | 0 | 0 | 0 | 0 | 0 | f | \x

query only=spandrel
SELECT ('id: 1'::Old).*, ('id: 1'::Old).has_size
----
id | top | word | size | flag | ratio | raw | has_size
1 | 9223372036854775807 | é | LARGE | t | -Infinity | \x01ff | f

-- Unknown fields, at any depth, survive storage, text, jsonb and assignment.
exec only=spandrel
CREATE TABLE nodes (v Node, list Node[]);
INSERT INTO nodes SELECT v, ARRAY[v] FROM (SELECT '\x0801220508027a01787807'::Node) AS given (v)
----

query only=spandrel
SELECT v, v::bytea, list[1]::bytea, v::text::Node::bytea, v::jsonb::Node::bytea FROM nodes
----
v | v | list | v | v
{"id":1,"all":[{"id":2,"__unknown_fields":"egF4"}],"__unknown_fields":"eAc="} | \x0801220508027a01787807 | \x0801220508027a01787807 | \x0801220508027a01787807 | \x0801220508027a01787807

exec only=spandrel
UPDATE nodes SET v.all[1].id = 3
----

query only=spandrel
SELECT v::bytea FROM nodes
----
v
\x0801780722057a01780803

-- A field that comes twice is merged, and packed and single numbers add up.
query only=spandrel
SELECT v, v::bytea, (v).id, (v).list, (v).names FROM (SELECT '\x08011a02080508021a0312016128012a020203320508011201613205080112016278 07'::Node) AS given (v)
----
v | v | id | list | names
{"id":2,"next":{"id":5,"name":"a"},"list":[1,2,3],"names":{"1":"b"},"__unknown_fields":"eAc="} | \x08021a0508051201612a03010203320508011201627807 | 2 | {1,2,3} | {"(1,b)"}

query only=spandrel
SELECT v, v::jsonb::Known::bytea = v::bytea AS same FROM (VALUES
  ('{"any": {"type_url": "x/y", "value": "CAE="}, "struct": {"n": 100000000000000000, "list": [null, "a"]}, "big": 9007199254740993}'::Known),
  ('struct { fields { key: "z" value { number_value: -0 } } }'),
  ('at { seconds: 9223372036854775807 }')) AS given (v)
----
v | same
{"any":{"type_url":"x/y","value":"CAE="},"struct":{"n":100000000000000000,"list":[null,"a"]},"big":"9007199254740993"} | t
{"__unknown_fields":"EhAKDgoBehIJEQAAAAAAAACA"} | t
{"__unknown_fields":"GgoI//////////9/"} | t

-- SQL's text cannot hold the character 0, but a message can.
query only=spandrel
SELECT v, v::jsonb FROM (SELECT '\x120100'::Node) AS given (v)
----
v | v
{"name":"\u0000"} | {"__unknown_fields": "EgEA"}

query only=spandrel
SELECT ('\x120100'::Node).name
----
ERROR 22021: invalid byte sequence for encoding "UTF8": 0x00

exec verbose only=spandrel
SELECT '\x0a0101'::Node
----
ERROR 22P03: invalid bytes for message Node
DETAIL: Field Node.id at byte 0 has wire type 2, which no int32 has.

exec verbose only=spandrel
SELECT '\x1205616263'::Node
----
ERROR 22P03: invalid bytes for message Node
DETAIL: The field at byte 0 is cut short.

exec verbose only=spandrel
SELECT '\x1a031201ff'::Node
----
ERROR 22P03: invalid bytes for message Node
DETAIL: Field Node.name at byte 2 is not UTF-8.

exec verbose only=spandrel
SELECT '\x2a0180'::Node
----
ERROR 22P03: invalid bytes for message Node
DETAIL: Field Node.list at byte 0 ends within a number.

exec verbose only=spandrel
SELECT '\x08ffffffffffffffffffff01'::Node
----
ERROR 22P03: invalid bytes for message Node
DETAIL: The field at byte 0 is cut short.

exec verbose only=spandrel
SELECT '\x0801ff'::Node
----
ERROR 22P03: invalid bytes for message Node
DETAIL: There is no valid tag at byte 2.

exec verbose only=spandrel
SELECT '\x1001'::Old
----
ERROR 22P03: invalid bytes for message Old
DETAIL: Required field Old.id is not set.

exec verbose only=spandrel
SELECT '{"top": 1}'::Old
----
ERROR 22P02: invalid input for message Old
DETAIL: cannot encode field Old.id to binary: required field not set

exec verbose only=spandrel
SELECT '{"nmae": "x"}'::Node
----
ERROR 22P02: invalid input for message Node
DETAIL: cannot decode message Node from JSON: key "nmae" is unknown

exec verbose only=spandrel
SELECT '{"id": 2147483648}'::Node
----
ERROR 22P02: invalid input for message Node
DETAIL: cannot decode field Node.id from JSON: expected number (int32): 2147483648 out of range

exec verbose only=spandrel
SELECT '{"f": 9223372036854775808}'::Numbers
----
ERROR 22P02: invalid input for message Numbers
DETAIL: cannot decode field Numbers.f from JSON: expected bigint (int64): 9223372036854775808 out of range

exec verbose only=spandrel
SELECT '{"id": 1'::Node
----
ERROR 22P02: invalid input syntax for type json
DETAIL: The input string ended unexpectedly.

exec verbose only=spandrel
SELECT 'id: "one"'::Node
----
ERROR 22P02: invalid input for message Node
DETAIL: expected an integer, got a string

query only=spandrel
SELECT length((repeat('next {', 99) || repeat('}', 99))::Node::text::Node::bytea)
----
length
233

query only=spandrel
SELECT (repeat('next {', 100) || repeat('}', 100))::Node
----
ERROR 54000: messages can be nested at most 100 deep

query only=spandrel
SELECT (repeat('{"next":', 100000) || '{}' || repeat('}', 100000))::Node
----
ERROR 22P02: invalid input for message Node

-- Names that mean something in JavaScript are only names.
exec only=spandrel
CREATE PROTO BUNDLE odd AS $$
  edition = "2023";
  option features.field_presence = IMPLICIT;
  package a.very.long.name.of_a_package.that_does_not.fit_in.sixty_three.bytes;
  message constructor { string constructor = 1; int32 toString = 2 [features.field_presence = EXPLICIT]; map<string, int32> valueOf = 3; }
$$
----

query only=spandrel
SELECT v, (v).constructor, (v).has_toString, (v).valueOf
FROM (SELECT '{"constructor": "`${1}`", "toString": 0, "valueOf": {"__proto__": 1}}'::a.very.long.name.of_a_package.that_does_not.fit_in.sixty_three.bytes.constructor) AS given (v)
----
v | constructor | has_tostring | valueof
{"constructor":"`${1}`","toString":0,"valueOf":{"__proto__":1}} | `${1}` | t | {"(__proto__,1)"}

exec verbose only=spandrel
SELECT '\x12070a050a017a1200'::Known
----
ERROR 22P03: invalid bytes for message Known
DETAIL: Required field google.protobuf.Value.kind is not set.

-- The same, where another field comes twice.
exec verbose only=spandrel
SELECT '\x2a001a001a00'::Known
----
ERROR 22P03: invalid bytes for message Known
DETAIL: Required field google.protobuf.Value.kind is not set.
