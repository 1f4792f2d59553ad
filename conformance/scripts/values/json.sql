query
SELECT '{"bb": 1e2,  "a": "\u00e9", "a": [ ], "c": -0.0}'::json AS kept, '{"bb": 1e2,  "a": "\u00e9", "a": [ ], "c": -0.0}'::jsonb AS canonical
----
kept | canonical
{"bb": 1e2,  "a": "\u00e9", "a": [ ], "c": -0.0} | {"a": [], "c": 0.0, "bb": 100}

query
SELECT '{"a": 01}'::json
----
ERROR 22P02: invalid input syntax for type json

query
SELECT '"\u0000"'::jsonb
----
ERROR 22P05: unsupported Unicode escape sequence

query
SELECT d -> 'a' AS a, d -> 'a' ->> -1 AS last, d #>> '{b,c}' AS path, d ->> 'n' AS nothing,
  d['a'][0] AS subscript FROM (SELECT '{"a": [1, "]\""], "b": {"c": "x"}, "n": null}'::jsonb) AS t(d)
----
a | last | path | nothing | subscript
[1, "]\""] | ]" | x | NULL | 1

query
SELECT '{"a": 1, "a": [ 2 ] }'::json -> 'a' AS last_wins, '{"a": [1.0, {"b": 2}]}'::jsonb @> '{"a": [{}, 1]}' AS contains,
  '["a"]'::jsonb ?| '{b,a}' AS has, '1.0'::jsonb = '1.00' AS equal
----
last_wins | contains | has | equal
[ 2 ] | t | t | t

query
SELECT d FROM unnest('{"{}","[1]",true,2,10,"\"a\"","null","[]"}'::jsonb[]) AS d ORDER BY d
----
d
[]
null
"a"
2
10
true
[1]
{}

query
SELECT '{"a": 1}'::jsonb || '{"a": 2, "b": 3}' AS merged, '[1, "a"]'::jsonb - 'a' AS removed,
  jsonb_set('{"a": [1]}', '{a,5}', '2'), jsonb_insert('[1]', '{0}', '0'), jsonb_strip_nulls('{"a": null, "b": [null]}')
----
merged | removed | jsonb_set | jsonb_insert | jsonb_strip_nulls
{"a": 2, "b": 3} | [1] | {"a": [1, 2]} | [0, 1] | {"b": [null]}

query
SELECT row_to_json(t), to_jsonb(t), json_build_object('t', t.d, 1, 'NaN'::float8)
  FROM (SELECT ARRAY[[1.50], [NULL::numeric]] AS numbers, timestamp '2020-01-02 03:04:05' AS d) AS t
----
row_to_json | to_jsonb | json_build_object
{"numbers":[[1.50],[null]],"d":"2020-01-02T03:04:05"} | {"d": "2020-01-02T03:04:05", "numbers": [[1.50], [null]]} | {"t" : "2020-01-02T03:04:05", "1" : "NaN"}

query
SELECT json_agg(n ORDER BY n), jsonb_object_agg(n, n > 1), json_object_agg(n,
  NULL ORDER BY n) FROM generate_series(1, 2) AS n
----
json_agg | jsonb_object_agg | json_object_agg
[1, 2] | {"1": false, "2": true} | { "1" : null, "2" : null }

query
SELECT * FROM jsonb_to_recordset('[{"a": "1", "b": [1, 2], "c": {"d": 1}}, {}]') AS t(a int, b int[],
  c json)
----
a | b | c
1 | {1,2} | {"d": 1}
NULL | NULL | NULL

query
SELECT * FROM jsonb_each_text('{"b": "x", "a": null}')
----
key | value
a | NULL
b | x

query
SELECT '"1"'::jsonb::int
----
ERROR 22023: cannot cast jsonb string to type integer

exec
CREATE TABLE documents (id int PRIMARY KEY, body jsonb UNIQUE)
----

exec
INSERT INTO documents VALUES (1, NULL), (2, '{"n": 1.0}')
----

exec
INSERT INTO documents VALUES (3, '{"n": 1}')
----
ERROR 23505: duplicate key value violates unique constraint "documents_body_key"

exec
UPDATE documents SET body['list'][1] = '"x"'
----

query
SELECT body FROM documents ORDER BY id
----
body
{"list": [null, "x"]}
{"n": 1.0, "list": [null, "x"]}
