query
SELECT 'strict $.a[1 to last] ? (@.b + 1 > $x && !(exists(@.c))).size()'::jsonpath
----
jsonpath
strict $."a"[1 to last]?(@."b" + 1 > $"x" && !(exists (@."c"))).size()

query
SELECT '@.a'::jsonpath
----
ERROR 42601: @ is not allowed in root expressions

query
SELECT jsonb_path_query_array('{"a": [{"b": 1}, {"b": 5}, 7]}', '$.a ? (@.b >= $min).b',
  '{"min": 2}') AS lax, jsonb_path_query_array('{"a": {"b": [1]}}', 'strict $.**{2 to last}') AS deep
----
lax | deep
[5] | [[1], 1]

query
SELECT jsonb_path_query('{"a": 1}', 'strict $.b')
----
ERROR 2203A: JSON object does not contain key "b"

query
SELECT '{"a": 1}'::jsonb @? 'strict $.b' AS silent, '{"a": "x"}'::jsonb @@ '$.a > 1' AS unknown,
  '["Ab"]'::jsonb @? '$[*] ? (@ like_regex "^a" flag "i")' AS matches
----
silent | unknown | matches
NULL | NULL | t

query
SELECT jsonb_path_query_first('"2020-01-02T03:04:05+05:30"', '$.datetime()') AS zoned,
  jsonb_path_query_first('"1.55"', '$.decimal(3, 1)') AS rounded
----
zoned | rounded
"2020-01-02T03:04:05+05:30" | 1.6

query
SELECT jsonb_path_query('"2020-01-02"', '$.timestamp_tz()')
----
ERROR 0A000: cannot convert value from date to timestamptz without time zone usage

query types
SELECT JSON_OBJECT('a': 1, 'b': NULL ABSENT ON NULL), JSON_ARRAY(1, NULL,
  '[2]' FORMAT JSON RETURNING jsonb), JSON_ARRAY(SELECT 1), JSON_SERIALIZE('{ }'), '[1' IS JSON AS valid
----
json_object:json | json_array:jsonb | json_array:json | json_serialize:text | valid:bool
{"a" : 1} | [1, [2]] | [1] | { } | f

query
SELECT JSON_OBJECT('a': 1, 'a': 2 WITH UNIQUE KEYS)
----
ERROR 22030: duplicate JSON object key value: "a"

query
SELECT JSON_VALUE(d, '$.a' RETURNING numeric(3, 1)) AS a, JSON_VALUE(d,
  '$.b' DEFAULT 'bad' ON ERROR) AS b, JSON_QUERY(d, '$.b[*]' WITH WRAPPER) AS c, JSON_QUERY(d,
  '$.b' RETURNING int[]) AS d, JSON_EXISTS(d, '$.b ? (@ > $n)' PASSING 1 AS n) AS e
  FROM (SELECT '{"a": 1.25, "b": [1, 2]}'::jsonb) AS t(d)
----
a | b | c | d | e
1.3 | bad | [1, 2] | {1,2} | t

query
SELECT JSON_VALUE('{}', '$.a' ERROR ON EMPTY)
----
ERROR 22035: no SQL/JSON item found for specified path

query
SELECT * FROM JSON_TABLE('[{"name": "x", "tags": ["p", "q"], "ids": [7]}, {"name": "y"}]',
  '$[*]' COLUMNS (n FOR ORDINALITY, name text, tagged bool EXISTS PATH '$.tags',
  NESTED '$.tags[*]' COLUMNS (tag text PATH '$'), NESTED '$.ids[*]' COLUMNS (id int PATH '$')))
----
n | name | tagged | tag | id
1 | x | t | p | NULL
1 | x | t | q | NULL
1 | x | t | NULL | 7
2 | y | f | NULL | NULL

-- Its printed form, with a parenthesis for each term, could not be read back.
exec only=spandrel
SELECT ('1' || repeat(' + 1', 300))::jsonpath
----
ERROR 54001: jsonpath is nested more than 1000 levels deep
