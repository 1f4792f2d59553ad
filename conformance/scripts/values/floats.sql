query
SELECT 0.1::float4 AS a, 0.1::float4::float8 AS b, 1e15::float8 AS c, 0.00001::float8 AS d,
  1234567::float4 AS e, '-0'::float8 AS f
----
a | b | c | d | e | f
0.1 | 0.10000000149011612 | 1e+15 | 1e-05 | 1.234567e+06 | -0

query
SELECT 'nan'::float8 = 'NaN'::float8 AS equal, 'nan'::float8 > 'inf'::float8 AS last,
  0::float8 = '-0'::float8 AS zeros
----
equal | last | zeros
t | t | t

query
SELECT 1e308::float8 * 10
----
ERROR 22003: value out of range: overflow

query
SELECT 1e-308::float8 * 1e-308::float8
----
ERROR 22003: value out of range: underflow

query
SELECT '1e39'::float4
----
ERROR 22003: "1e39" is out of range for type real

query
SELECT sind(30), cosd(60), tand(45), asind(0.5), round(2.5::float8), 10 ^ 15 AS power, cbrt(8),
  round(erf(1)::numeric, 12) AS erf, gamma(6)
----
sind | cosd | tand | asind | round | power | cbrt | erf | gamma
0.5 | 0.5 | 1 | 30 | 2 | 1e+15 | 2 | 0.842700792950 | 120

query
SELECT asin(2)
----
ERROR 22003: input is out of range

query
SELECT (-8)::float8 ^ 0.5
----
ERROR 2201F: a negative number raised to a non-integer power yields a complex result

query
SELECT width_bucket(5.0::float8, 0, 10, 4) AS up, width_bucket(5.0, 10, 0, 4) AS down, width_bucket(11,
  0, 10, 4) AS past
----
up | down | past
3 | 3 | 5

exec
SET extra_float_digits = -3
----

query
SELECT pi()
----
pi
3.14159265359
