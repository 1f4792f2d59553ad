query types
SELECT 1, 3000000000, 1e3, 99999999999999999999, -2147483648, 'a', NULL, 1 + 1.5, 1::int2 + 1::int8, 2 * 1.5::float4
----
?column?:int4 | ?column?:int8 | ?column?:numeric | ?column?:numeric | ?column?:int4 | ?column?:text | ?column?:text | ?column?:numeric | ?column?:int8 | ?column?:float8
1 | 3000000000 | 1000 | 99999999999999999999 | -2147483648 | a | NULL | 2.5 | 2 | 3

query types
SELECT 1 = '1', 'a' || 1, '5' + 1, 2 ^ 3, abs('-1'), 'ab'::varchar || 'c'::char(2), int8('7'), text(12)
----
?column?:bool | ?column?:text | ?column?:int4 | ?column?:float8 | abs:float8 | ?column?:text | int8:int8 | text:text
t | a1 | 6 | 8 | 1 | abc | 7 | 12

query verbose
SELECT 1 + true
----
ERROR 42883: operator does not exist: integer + boolean
HINT: No operator matches the given name and argument types. You might need to add explicit type casts.

query
SELECT '1' + '1'
----
ERROR 42725: operator is not unique: unknown + unknown

query verbose
SELECT lower(1)
----
ERROR 42883: function lower(integer) does not exist
HINT: No function matches the given name and argument types. You might need to add explicit type casts.

query
SELECT 1 + 'one'
----
ERROR 22P02: invalid input syntax for type integer: "one"

query
SELECT true::date
----
ERROR 42846: cannot cast type boolean to date

query
SELECT 1 WHERE 1
----
ERROR 42804: argument of WHERE must be type boolean, not type integer

query types
SELECT CASE WHEN true THEN 1 ELSE 2.5 END, coalesce(NULL, 1::int2, 1::int8), greatest(1, 2.5::float8), ARRAY[1, 2.0]
----
case:numeric | coalesce:int8 | greatest:float8 | array:1231
1 | 1 | 2.5 | {1,2.0}

query
SELECT coalesce(1, 'a'::text)
----
ERROR 42804: COALESCE types integer and text cannot be matched

query types
SELECT NULL UNION ALL SELECT 1 UNION ALL SELECT 2.5 ORDER BY 1
----
?column?:numeric
1
2.5
NULL

query
SELECT NULL UNION SELECT NULL UNION SELECT 1
----
ERROR 42804: UNION types text and integer cannot be matched

query types
SELECT array_append(ARRAY[1], 2.5), ARRAY[1] || 2, ARRAY['1', '2']::int[], '{abc}'::varchar(2)[], (ARRAY[[1, 2], [3, 4]])[2][1]
----
array_append:1231 | ?column?:1007 | array:1007 | varchar:1015 | array:int4
{1,2.5} | {1,2} | {1,2} | {ab} | 3

query
SELECT ARRAY[]
----
ERROR 42P18: cannot determine type of empty array

query
SELECT array_length('{1}', 1)
----
ERROR 42804: could not determine polymorphic type because input has type unknown

query
SELECT 'abcd'::varchar(2), 1.255::numeric(4, 2), interval '90' minute, make_interval(days => 2, hours => 1)
----
varchar | numeric | interval | make_interval
ab | 1.26 | 01:30:00 | 2 days 01:00:00

query
SELECT concat_ws('-', VARIADIC ARRAY[1, 2, 3]), format('%s+%s', VARIADIC ARRAY['a', 'b'])
----
concat_ws | format
1-2-3 | a+b

query
SELECT 1 IN (2, NULL), 1 NOT IN (2, 3.5), 2 BETWEEN SYMMETRIC 3 AND 1, 1 IS DISTINCT FROM NULL, NULL IS NOT TRUE
----
?column? | ?column? | ?column? | ?column? | ?column?
NULL | t | t | t | t

query
SELECT (1, 2) < (1, 3), (1, NULL) < (2, 0), (1, NULL) = (1, 2), (1, 2) IN ((0, 0), (1, 2)), ROW(1, NULL) IS NOT NULL
----
?column? | ?column? | ?column? | ?column? | ?column?
t | t | NULL | t | f

query
SELECT (1, 2) = (1, 2, 3)
----
ERROR 42601: unequal number of entries in row expressions

query
SELECT (1, 2) >= (SELECT 1, 1), (1, 'a') IN (VALUES (1, 'a')), 3 > ALL (SELECT generate_series(1, 2))
----
?column? | ?column? | ?column?
t | t | t

query
SELECT (SELECT 1, 2)
----
ERROR 42601: subquery must return only one column

exec
PREPARE inferred AS SELECT $1 + 1, $2, $3 = ANY ($4), coalesce($5, 1.5) LIMIT $6
----

query
SELECT parameter_types::text FROM pg_prepared_statements
----
parameter_types
{integer,text,text,text[],numeric,bigint}

exec
PREPARE gap AS SELECT $2::int
----
ERROR 42P18: could not determine data type of parameter $1

exec
PREPARE untold AS SELECT $1 IS NULL
----
ERROR 42P18: could not determine data type of parameter $1

query
SELECT $1
----
ERROR 42P02: there is no parameter $1

query
SELECT w FROM (VALUES ('b'), ('Z'), ('ä'), ('a')) v (w) ORDER BY w COLLATE "de-x-icu"
----
w
a
ä
b
Z

query
SELECT min(w), max(w), bool_and(w < 'z') FROM (SELECT w COLLATE "sv-x-icu" FROM (VALUES ('B'), ('ä'), ('a')) v (w)) s (w)
----
min | max | bool_and
a | ä | f

query
SELECT 1 COLLATE "C"
----
ERROR 42804: collations are not supported by type integer

-- A table or a materialized view made from a query keeps its columns' collations.
exec
CREATE TABLE copied_words AS SELECT word COLLATE "en-x-icu" AS word FROM unnest(ARRAY['b', 'C', 'a']) word;
CREATE MATERIALIZED VIEW kept_words AS SELECT word || '' AS word FROM copied_words
----

query
SELECT (SELECT array_agg(word ORDER BY word) FROM copied_words) AS copied, (SELECT max(word) FROM kept_words) AS kept
----
copied | kept
{a,b,C} | C

-- Under a locale, a char's padding and a citext's case still do not count, and are still kept.
query
SELECT concat(min(c), '|', max(c), '|', greatest(min(c), 'a'), '|', least(max(c), 'z'::text), '|') AS kept,
  bool_or(c > 'é ') AS above, bool_or(c < ANY (ARRAY['b  '::bpchar])) AS below
FROM (SELECT c::char(3) COLLATE "en-x-icu" FROM (VALUES ('é'), ('b'), ('C')) v (c)) s (c)
----
kept | above | below
b  |é  |b  |é  | | f | f

exec
CREATE EXTENSION IF NOT EXISTS citext
----

query
SELECT w::text COLLATE "C" AS word, rank() OVER (ORDER BY w), w <= 'b' AS low, max(w) OVER () AS last
FROM (SELECT w::citext COLLATE "en-x-icu" FROM (VALUES ('B'), ('b'), ('ä'), ('Z')) v (w)) s (w) ORDER BY 1
----
word | rank | low | last
B | 2 | t | Z
Z | 4 | f | Z
b | 2 | t | Z
ä | 1 | t | Z

-- Both operands of NULLIF give it their collation, and what a CASE only tests does not.
query
SELECT pg_collation_for(nullif(plain, word)) AS nullif, pg_collation_for(nullif(plain, lower(word) COLLATE "C")) AS explicit,
  CASE lower(word) WHEN 'b' THEN plain END < 'Z' AS tested,
  pg_collation_for(nullif(lower(plain) COLLATE "C", 'x') || word) AS kept, nullif(plain, word) AS other, nullif('b', word) AS same
FROM copied_words, (VALUES ('p')) v (plain) WHERE word = 'b'
----
nullif | explicit | tested | kept | other | same
"en-x-icu" | "C" | f | "C" | p | NULL
