-- GoogleSQL's literals, operators, coercions and casts.
exec only=spandrel
SET spandrel.dialect = 'googlesql'
----

query types only=spandrel
SELECT 1 AS i, 1.5 AS f, 0x1F AS h, -9223372036854775808 AS m, NULL AS n, [] AS e, b'a\x00' AS b, NUMERIC '1.50' AS d
----
i:int8 | f:float8 | h:int8 | m:int8 | n:int8 | e:1016 | b:bytea | d:numeric
1 | 1.5 | 31 | -9223372036854775808 | NULL | {} | \x6100 | 1.5

query only=spandrel
SELECT "it's" a, 'a\tb\u00e9' b, r'\d' c, '''x'y''' d, 'one' "two" e, `Odd Name` FROM (SELECT 1 AS `odd name`) # the end
----
a | b | c | d | e | Odd Name
it's | a	bé | \d | x'y | onetwo | 1

query only=spandrel
SELECT 9223372036854775808
----
ERROR 22003: invalid INT64 literal 9223372036854775808

query only=spandrel
SELECT '\q'
----
ERROR 42601: syntax error: illegal escape sequence \q

query only=spandrel
SELECT 'it''s'
----
ERROR 42601: syntax error: a quote within a literal is written with a backslash

query only=spandrel
SELECT 7 / 2 a, DIV(-7, 2) b, MOD(-7, 2) c, 1 + 2 * 3 d, 5 ^ 1 e, 1 << 64 f, -8 >> 60 g, ~0 h, 6 & 3 | 8 i, 1e-300 * 1e-300 j
----
a | b | c | d | e | f | g | h | i | j
3.5 | -3 | -1 | 7 | 4 | 0 | 15 | -1 | 10 | 0

query only=spandrel
SELECT 1 / 0
----
ERROR 22012: division by zero

query only=spandrel
SELECT 9223372036854775807 + 1
----
ERROR 22003: bigint out of range

query only=spandrel
SELECT 1e308 * 10
----
ERROR 22003: value out of range: overflow

query only=spandrel
SELECT NUMERIC '99999999999999999999999999999' + 1
----
ERROR 22003: NUMERIC overflow

query types only=spandrel
SELECT NUMERIC '1' / 3 a, NUMERIC '0.1' * 0.3 b, NUMERIC '2' + 1 c, NUMERIC '2' + SQRT(4) d, COALESCE(NULL, NUMERIC '1', 0.5) e
----
a:numeric | b:numeric | c:numeric | d:float8 | e:numeric
0.333333333 | 0.03 | 3 | 4 | 1

-- SAFE hides the errors of the call itself, and not those of its arguments.
query only=spandrel
SELECT SAFE_DIVIDE(1, 0) a, IEEE_DIVIDE(-1, 0) b, SAFE_ADD(9223372036854775807, 1) c, SAFE.LN(0) d, SAFE.SUBSTR('a', 1, -1) e, SAFE.ABS(-2) f
----
a | b | c | d | e | f
NULL | -Infinity | NULL | NULL | NULL | 2

query only=spandrel
SELECT SAFE.ABS(1 / 0)
----
ERROR 22012: division by zero

query only=spandrel
SELECT x, x = x eq, x <> x ne, x > 0 gt, x IN (x, 5) among, x IS NOT DISTINCT FROM x same, CASE x WHEN x THEN 'y' ELSE 'n' END c
  FROM UNNEST([1, NULL, IEEE_DIVIDE(0, 0), IEEE_DIVIDE(-1, 0)]) x ORDER BY x
----
x | eq | ne | gt | among | same | c
NULL | NULL | NULL | NULL | NULL | t | n
NaN | f | t | f | f | t | n
-Infinity | t | f | f | t | t | y
1 | t | f | t | t | t | y

query only=spandrel
SELECT MIN(x) lo, MAX(x) hi, ARRAY_AGG(x ORDER BY x DESC) down, LEAST(1, MIN(x)) l FROM UNNEST([1, NULL, IEEE_DIVIDE(0, 0)]) x
----
lo | hi | down | l
NaN | NaN | {1,NaN,NULL} | NaN

query only=spandrel
SELECT CAST(2.5 AS INT64) a, CAST(-2.5 AS INT64) b, CAST('0x10' AS INT64) c, CAST(TRUE AS INT64) d, CAST(1e20 AS STRING) e,
  CAST('é' AS BYTES) f, CAST(b'a' AS STRING) g, CAST(0.1 AS NUMERIC) h, CAST(['1'] AS ARRAY<INT64>) i, CAST((1, 2.5) AS STRUCT<STRING, INT64>) j
----
a | b | c | d | e | f | g | h | i | j
3 | -3 | 16 | 1 | 1e+20 | \xc3a9 | a | 0.1 | {1} | (1,3)

query only=spandrel
SELECT SAFE_CAST('1.5' AS INT64) a, SAFE_CAST('t' AS BOOL) b, SAFE_CAST(b'\xff' AS STRING) c, SAFE_CAST('2021-02-30' AS DATE) d, SAFE_CAST(1e19 AS INT64) e
----
a | b | c | d | e
NULL | NULL | NULL | NULL | NULL

query only=spandrel
SELECT CAST(DATE '2020-01-01' AS INT64)
----
ERROR 42846: invalid cast from DATE to INT64

query only=spandrel
SELECT '1' + 1
----
ERROR 42883: no matching signature for operator add with argument types: STRING, INT64

query only=spandrel
SELECT CONCAT('a', 1)
----
ERROR 42883: no matching signature for function CONCAT with argument types: STRING, INT64

query only=spandrel
SELECT CONCAT('a', NULL) a, GREATEST(1, NULL) b, IF(1 > 2, ERROR('no'), 'b') c, IFNULL(NULL, 2) d, NULLIF(1, 1.0) e, 'ab' LIKE ANY ('x', 'a_') f
----
a | b | c | d | e | f
NULL | NULL | b | 2 | NULL | t

query only=spandrel
SELECT ERROR('stop')
----
ERROR 22000: stop

query only=spandrel
SELECT a[OFFSET(0)] a, a[ORDINAL(2)] b, a[SAFE_OFFSET(2)] c, a[1] d, a || [3] e, 2 IN UNNEST(a) f, 1 IN UNNEST(CAST(NULL AS ARRAY<INT64>)) g FROM (SELECT [1, 2] a)
----
a | b | c | d | e | f | g
1 | 2 | NULL | 2 | {1,2,3} | t | f

query only=spandrel
SELECT [1][OFFSET(1)]
----
ERROR 2202E: array index 1 is out of bounds

query only=spandrel
SELECT [[1]]
----
ERROR 42804: arrays of arrays are not allowed

query only=spandrel
SELECT STRUCT(1 AS a, 'x' AS B).b a, STRUCT<x FLOAT64>(1).x / 2 b, (1, NULL) = (1, 2) c, (1, NULL) = (2, 2) d, (1, 2) IN ((3, 4), (1, 2)) e,
  (1, 2) IN (SELECT AS STRUCT 1, 2) f, (1, 'a') IN UNNEST([(1, 'a')]) g, STRUCT(NULL) IS NULL h
----
a | b | c | d | e | f | g | h
x | 0.5 | NULL | f | t | t | t | f

query only=spandrel
SELECT ARRAY_FILTER([1, 2, 3], e -> e > 1) a, ARRAY_TRANSFORM([5, 6], (e, i) -> e * i) b, ARRAY_INCLUDES([1], e -> e = 2) c, WITH(x AS 2, y AS x + 1, x * y) d
----
a | b | c | d
{2,3} | {0,6} | f | 6

exec only=spandrel
PREPARE named AS SELECT @first + @Second * @FIRST AS answer
----

query only=spandrel
EXECUTE named(2, 3)
----
answer
8

-- What fails in one dialect and looks like the other gets a hint.
query verbose only=spandrel
SELECT '1'::int
----
ERROR 42601: syntax error at or near "::"
HINT: This looks like PostgreSQL's dialect. To use that, SET spandrel.dialect = 'postgresql'.

query verbose only=spandrel
SELECT 1 UNION SELECT 2
----
ERROR 42601: syntax error: UNION must be followed by ALL or DISTINCT
HINT: This looks like PostgreSQL's dialect. To use that, SET spandrel.dialect = 'postgresql'.

query only=spandrel
SET spandrel.dialect = 'postgresql'; SELECT 7 / 2 AS whole
----
SET
whole
3

query verbose only=spandrel
SELECT * FROM `t`
----
ERROR 42601: syntax error at or near "`"
HINT: This looks like GoogleSQL. To use that dialect, SET spandrel.dialect = 'googlesql'.

query verbose only=spandrel
SELECT * FROM (SELECT 1 AS k) t WHERE k = @key
----
ERROR 42703: column "key" does not exist
HINT: This looks like GoogleSQL. To use that dialect, SET spandrel.dialect = 'googlesql'.

query verbose only=spandrel
SELECT * FROM (SELECT 'a' AS k) t WHERE k = "alpha"
----
ERROR 42703: column "alpha" does not exist
HINT: This looks like GoogleSQL. To use that dialect, SET spandrel.dialect = 'googlesql'.

query verbose only=spandrel
SELECT SAFE_DIVIDE(1, 2)
----
ERROR 42883: function safe_divide(integer, integer) does not exist
HINT: No function matches the given name and argument types. You might need to add explicit type casts. This looks like GoogleSQL. To use that dialect, SET spandrel.dialect = 'googlesql'.

query verbose only=spandrel
SELECT nothing
----
ERROR 42703: column "nothing" does not exist
