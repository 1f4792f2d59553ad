-- GoogleSQL's function library.
exec only=spandrel
SET spandrel.dialect = 'googlesql'
----

query only=spandrel
SELECT SUBSTR('a😀cd', 2, 2) a, SUBSTR('abc', -2) b, SUBSTR('abc', 0, 1) c, SUBSTR('abc', -9, 2) d, RIGHT('abc', 9) e, LEFT(b'abc', 1) f, LENGTH('é') g, BYTE_LENGTH('é') h
----
a | b | c | d | e | f | g | h
😀c | bc | a | ab | abc | \x61 | 1 | 2

query only=spandrel
SELECT LPAD('a', 4, 'xy') a, RPAD('abc', 2) b, TRIM('\t a\n') c, LTRIM('xya', 'yx') d, REPEAT('ab', 2) e, REVERSE('a😀') f, REPLACE(b'aa', b'a', b'b') g, UPPER('ß') h
----
a | b | c | d | e | f | g | h
xyxa | ab | a | a | abab | 😀a | \x6262 | SS

query only=spandrel
SELECT SPLIT('a,,b') a, SPLIT('', '-') b, SPLIT('ab', '') c, SPLIT_SUBSTR('a.b.c', '.', -2, 1) d, STRPOS('abc', 'c') e, INSTR('banana', 'ana', 1, 2) f, INSTR('banana', 'an', -1) g
----
a | b | c | d | e | f | g
{a,"",b} | {""} | {a,b} | b | 3 | 4 | 4

query only=spandrel
SELECT STARTS_WITH('ab', 'a') a, ENDS_WITH(b'ab', b'a') b, SOUNDEX('Tymczak') c, SOUNDEX('Pfister') d, TO_CODE_POINTS('aé') e, CODE_POINTS_TO_STRING([65, 256]) f, NORMALIZE('ﬁ', NFKC) g
----
a | b | c | d | e | f | g
t | f | T522 | P236 | {97,233} | AĀ | fi

query only=spandrel
SELECT TO_HEX(SHA1('abc')) a, TO_BASE64(MD5('')) b, TO_BASE32(b'foob') c, FROM_BASE32('MZXW6YQ=') d, FROM_HEX('abc') e, FARM_FINGERPRINT('') f
----
a | b | c | d | e | f
a9993e364706816aba3e25717850c26c9cd0d89d | 1B2M2Y8AsgTpgAmY7PhCfg== | MZXW6YQ= | \x666f6f62 | \x0abc | -7286425919675154353

query only=spandrel
SELECT REGEXP_CONTAINS('abc', 'b') a, REGEXP_MATCH('abc', 'b') b, REGEXP_EXTRACT('abcd', 'a|ab') c, REGEXP_EXTRACT_ALL('a1b22', r'(\d+)') d,
  REGEXP_REPLACE('ab', '(?i)(A)', r'<\1\\>') e, REGEXP_REPLACE('baac', 'a*', '-') f, REGEXP_INSTR('😀ab', 'b') g
----
a | b | c | d | e | f | g
t | f | a | {1,22} | <a\>b | -b-c- | 3

query only=spandrel
SELECT REGEXP_CONTAINS('a', r'(a)\1')
----
ERROR 2201B: invalid regular expression: error parsing regexp: invalid escape sequence: `\1`

query only=spandrel
SELECT FORMAT("%5d|%-4s|%05.1f|%'d|%#x|%e|%g|%%", 42, 'a', 2.25, 1234567, 255, 1500.0, 0.00001) a, FORMAT('%t %T %T', [1, NULL], ('a', b'\x01', DATE '2020-01-02'), 2.0) b, FORMAT('%s', NULL) c
----
a | b | c
   42|a   |002.2|1,234,567|0xff|1.500000e+03|1e-05|% | [1, NULL] ("a", b"\x01", DATE "2020-01-02") 2.0 | NULL

query only=spandrel
SELECT FORMAT('%d', 'a')
----
ERROR 22023: invalid type text for the format specifier %d

query only=spandrel
SELECT ROUND(-2.5) a, ROUND(1234.5, -2) b, ROUND(NUMERIC '2.25', 1, 'ROUND_HALF_EVEN') c, TRUNC(1.99, 1) d, CEIL(1.2) e, SIGN(-3) f, POW(2, 10) g, LOG(8, 2) h, SQRT(NUMERIC '2') i
----
a | b | c | d | e | f | g | h | i
-3 | 1200 | 2.2 | 1.9 | 2 | -1 | 1024 | 3 | 1.414213562

query only=spandrel
SELECT BIT_COUNT(-1) a, BIT_REVERSE(1, TRUE) b, IS_NAN(1) c, DOT_PRODUCT([1, 2], [3, 4]) d, EUCLIDEAN_DISTANCE([0, 0], [3, 4]) e, b'\x0f' << 4 f
----
a | b | c | d | e | f
64 | 4611686018427387904 | f | 11 | 5 | \xf0

query only=spandrel
SELECT SQRT(-1)
----
ERROR 22003: floating point error in function SQRT(-1)

query only=spandrel
SELECT ARRAY_LENGTH([]) a, ARRAY_CONCAT([1], [2], []) b, ARRAY_SLICE([1, 2, 3, 4], 1, -2) c, ARRAY_REVERSE([1, 2]) d, ARRAY_LAST([1, 2]) e, ARRAY_MIN([3, NULL, 2]) f,
  ARRAY_INCLUDES_ALL([1, 2], [2, 3]) g, ARRAY_INCLUDES_ANY([1, 2], [2, 3]) h, ARRAY_IS_DISTINCT([NULL, NULL]) i, ARRAY_TO_STRING(['a', NULL], '-', '?') j
----
a | b | c | d | e | f | g | h | i | j
0 | {1,2} | {2,3} | {2,1} | 2 | 2 | f | t | f | a-?

query only=spandrel
SELECT GENERATE_ARRAY(5, 1, -2) a, GENERATE_ARRAY(0, 1, 0.5) b, GENERATE_ARRAY(2, 1) c, GENERATE_DATE_ARRAY('2024-02-22', '2024-03-01', INTERVAL 1 WEEK) d
----
a | b | c | d
{5,3,1} | {0,0.5,1} | {} | {2024-02-22,2024-02-29}

query only=spandrel
SELECT GENERATE_ARRAY(1, 1e18)
----
ERROR 54000: cannot generate more than 1000000 elements

query only=spandrel
SELECT DATE(2024, 2, 29) a, DATE_ADD('2024-01-31', INTERVAL 1 MONTH) b, DATE_SUB(DATE '2024-03-01', INTERVAL 1 DAY) c, DATE_TRUNC('2024-08-15', QUARTER) d,
  DATE_TRUNC('2024-08-15', WEEK(MONDAY)) e, LAST_DAY('2023-02-03') f, UNIX_DATE('1970-01-11') g, DATE '2024-01-01' + 31 h
----
a | b | c | d | e | f | g | h
2024-02-29 | 2024-02-29 | 2024-02-29 | 2024-07-01 | 2024-08-12 | 2023-02-28 | 10 | 2024-02-01

query only=spandrel
SELECT DATE_DIFF('2024-01-01', '2023-12-31', YEAR) a, DATE_DIFF('2024-01-07', '2024-01-06', WEEK) b, DATE_DIFF('2024-01-07', '2024-01-06', ISOWEEK) c,
  EXTRACT(WEEK FROM DATE '2024-01-06') d, EXTRACT(ISOYEAR FROM DATE '2021-01-03') e, EXTRACT(DAYOFWEEK FROM DATE '2024-01-07') f
----
a | b | c | d | e | f
1 | 1 | 0 | 0 | 2020 | 1

query only=spandrel
SELECT DATE_ADD('9999-12-31', INTERVAL 1 DAY)
----
ERROR 22008: DATE out of range

query only=spandrel
SELECT DATE_ADD('2024-01-01', INTERVAL 1 HOUR)
----
ERROR 22023: date part HOUR is not supported here for DATE

-- Without a zone, a time is in Los Angeles, whatever the session's zone is.
query only=spandrel
SELECT TIMESTAMP '2024-07-01 12:00:00' a, TIMESTAMP('2024-07-01 12:00', '+05:30') b, TIMESTAMP '2024-11-03 01:30:00' c, TIMESTAMP '2024-03-10 02:30:00' d,
  DATE(TIMESTAMP '2024-07-01T03:00:00Z') e, STRING(TIMESTAMP '2024-07-01 12:00:00.5Z') f, TIMESTAMP '2024-07-01 07:00:00Z' = '2024-07-01' g
----
a | b | c | d | e | f | g
2024-07-01 19:00:00+00 | 2024-07-01 06:30:00+00 | 2024-11-03 08:30:00+00 | 2024-03-10 10:30:00+00 | 2024-06-30 | 2024-07-01 05:00:00.500-07 | t

query only=spandrel
SELECT TIMESTAMP_ADD(t, INTERVAL 1 DAY) a, TIMESTAMP_DIFF(t, TIMESTAMP_SUB(t, INTERVAL 119 MINUTE), HOUR) b, TIMESTAMP_TRUNC(t, HOUR, 'Asia/Kolkata') c, TIMESTAMP_TRUNC(t, MONTH) d,
  EXTRACT(HOUR FROM t AT TIME ZONE 'UTC') e, UNIX_SECONDS(TIMESTAMP_MILLIS(-1)) f FROM (SELECT TIMESTAMP '2024-03-09 20:10:00Z' t)
----
a | b | c | d | e | f
2024-03-10 20:10:00+00 | 1 | 2024-03-09 19:30:00+00 | 2024-03-01 08:00:00+00 | 20 | -1

query only=spandrel
SELECT FORMAT_TIMESTAMP('%F %I:%M:%E3S %p %Ez %j', TIMESTAMP '2024-03-09 20:10:05.25Z') a, FORMAT_DATE('%A %e %b %E4Y Q%Q %H', DATE '0987-03-09') b,
  PARSE_DATE('%Y%m%d', '20240229') c, PARSE_DATE('%G-W%V-%u', '2020-W53-7') d, PARSE_TIMESTAMP('%d/%b/%y %I%p %z', '05/mar/99 12AM +0100') e, SAFE.PARSE_DATE('%F', '2023-02-29') f
----
a | b | c | d | e | f
2024-03-09 12:10:05.250 PM -08:00 069 | Friday  9 Mar 0987 Q1 %H | 2024-02-29 | 2021-01-03 | 1999-03-04 23:00:00+00 | NULL

query only=spandrel
SELECT CAST(INTERVAL 25 HOUR AS STRING) a, CAST(INTERVAL '-1-2 3' YEAR TO DAY AS STRING) b, CAST(MAKE_INTERVAL(day => 2, minute => 5) * 2 AS STRING) c,
  EXTRACT(MINUTE FROM CAST('4:5:6' AS INTERVAL)) d, TIMESTAMP '2024-03-09 20:00:00Z' + INTERVAL 1 DAY e
----
a | b | c | d | e
0-0 0 25:0:0 | -1-2 3 0:0:0 | 0-0 4 0:10:0 | 5 | 2024-03-10 20:00:00+00

query only=spandrel
SELECT j.a.B[1] a, j['a'].b b, JSON_VALUE(j, '$.s') c, JSON_QUERY(j, '$."a".B') d, JSON_VALUE_ARRAY(j.a.B) e, JSON_TYPE(j.a) f, INT64(j.a.B[0]) g, LAX_INT64(j.s) h, JSON_KEYS(j) i
  FROM (SELECT JSON '{"a": {"B": [1, 2]}, "s": "2.5"}' j)
----
a | b | c | d | e | f | g | h | i
2 | NULL | 2.5 | [1, 2] | {1,2} | object | 1 | 3 | {a,a.B,s}

query only=spandrel
SELECT JSON_QUERY('{"b": {"z": 1, "a": [ ]}}', '$.b') a, JSON_VALUE('{', '$') b, JSON_QUERY_ARRAY('[1, "x"]') c, TO_JSON_STRING(STRUCT(1 AS Id, [b'a'] AS b, JSON '{"b":1,"aa":2}' AS j)) d
----
a | b | c | d
{"z":1,"a":[]} | NULL | {1,"\"x\""} | {"Id":1,"b":["YQ=="],"j":{"aa":2,"b":1}}

query only=spandrel
SELECT JSON_OBJECT('a', 1, 'a', 2, 'b', NULL) a, JSON_ARRAY(1, 'x', [TRUE]) b, JSON_SET(JSON '{}', '$.a[1]', 5) c, JSON_SET(JSON '{}', '$.a', 5, create_if_missing => FALSE) d,
  JSON_REMOVE(JSON '[1, 2, 3]', '$[0]', '$[0]') e, JSON_ARRAY_APPEND(JSON '[1]', '$', [2, 3]) f, JSON_ARRAY_INSERT(JSON '[1]', '$[0]', 'x') g, JSON_STRIP_NULLS(JSON '{"a": null, "b": [null, 1]}') h
----
a | b | c | d | e | f | g | h
{"a": 1, "b": null} | [1, "x", [true]] | {"a": [null, 5]} | {} | [3] | [1, 2, 3] | ["x", 1] | {"b": [1]}

query only=spandrel
SELECT BOOL(JSON '1')
----
ERROR 22023: the JSON value is not a boolean

query only=spandrel
SELECT TOKENIZE_FULLTEXT('a')
----
ERROR 0A000: the function TOKENIZE_FULLTEXT is not supported

query only=spandrel
SELECT SQRT(NUMERIC '-1')
----
ERROR 2201F: cannot take square root of a negative number

query only=spandrel
SELECT LN(NUMERIC '0')
----
ERROR 2201E: cannot take logarithm of zero

query only=spandrel
SELECT LOG(NUMERIC '2', NUMERIC '-2')
----
ERROR 2201E: cannot take logarithm of a negative number

query only=spandrel
SELECT POW(NUMERIC '-2', NUMERIC '0.5')
----
ERROR 2201F: a negative number raised to a non-integer power yields a complex result
