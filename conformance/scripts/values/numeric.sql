query
SELECT 1.50 + 2.5 AS sum, 1.50 * 2.50 AS product, 1 / 3.0 AS third, 1000000 / 7.0 AS large,
  0.00001 / 7 AS small, 7.5 % -2 AS rest
----
sum | product | third | large | small | rest
4.00 | 3.7500 | 0.33333333333333333333 | 142857.142857142857 | 0.000001428571428571428571 | 1.5

query
SELECT 99999999999999999999.99 + 0.01 AS carried, 1e-3 AS tiny, 1.5e3 AS whole, '0x10'::numeric AS hex
----
carried | tiny | whole | hex
100000000000000000000.00 | 0.001 | 1500 | 16

query
SELECT round(-2.5), round(1234.5, -2), round(1.5, 3), trunc(-1.99, 1), ceil(-0.5), floor(-0.5),
  trim_scale(1.500), scale(1.500)
----
round | round | round | trunc | ceil | floor | trim_scale | scale
-3 | 1200 | 1.500 | -1.9 | 0 | -1 | 1.5 | 3

query
SELECT sqrt(2.0), exp(1.0), ln(1.0001), log(2, 1024.0), 1.1 ^ 20 AS whole, 2 ^ 0.5 AS root, factorial(22)
----
sqrt | exp | ln | log | whole | root | factorial
1.414213562373095 | 2.7182818284590452 | 0.00009999500033330834 | 10.0000000000000000 | 6.7274999493256001 | 1.4142135623730950 | 1124000727777607680000

query
SELECT 'inf'::numeric - 'inf' AS a, 1 / 'inf'::numeric AS b, 'nan'::numeric > 'inf' AS c,
  0.5 ^ 'inf'::numeric AS d
----
a | b | c | d
NaN | 0 | t | 0

query
SELECT 1.005::numeric(4, 2) AS rounded, 1250::numeric(2, -2) AS hundreds, 0.0012::numeric(2, 4) AS small
----
rounded | hundreds | small
1.01 | 1300 | 0.0012

query verbose
SELECT 99.995::numeric(4, 2)
----
ERROR 22003: numeric field overflow
DETAIL: A field with precision 4, scale 2 must round to an absolute value less than 10^2.

query
SELECT '1e200000'::numeric
----
ERROR 22003: value overflows numeric format

query
SELECT 10.0 ^ 200000
----
ERROR 22003: value overflows numeric format

query
SELECT 'nan'::numeric::int
----
ERROR 0A000: cannot convert NaN to integer

exec
CREATE TABLE amounts (free numeric PRIMARY KEY, fixed numeric(30, 2))
----

exec
INSERT INTO amounts VALUES (1.50, 0.105), (-2, 90071992547409.93), (1e20, 90071992547409.93), ('NaN',
  NULL)
----

exec
INSERT INTO amounts VALUES (1.5, 0)
----
ERROR 23505: duplicate key value violates unique constraint "amounts_pkey"

query
SELECT free, fixed * fixed AS square FROM amounts ORDER BY free
----
free | square
-2 | 8112963841460669971018751462.6049
1.50 | 0.0121
100000000000000000000 | 8112963841460669971018751462.6049
NaN | NULL

query
SELECT sum(fixed), avg(fixed), max(free) FROM amounts
----
sum | avg | max
180143985094819.97 | 60047995031606.6567 | NaN

query
SELECT variance(9e131071 + n), stddev_pop(n / 10.0) FROM generate_series(1, 3) AS n
----
variance | stddev_pop
1.00000000000000000000 | 0.0816496580927726032732428024901963797324

exec
CREATE DOMAIN positive AS int CHECK (VALUE > 0)
----

query
SELECT pg_input_is_valid('123.4', 'numeric(3, 1)'), pg_input_is_valid('1', 'positive'), e.message, e.sql_error_code
FROM pg_input_error_info('0', 'positive') AS e
----
pg_input_is_valid | pg_input_is_valid | message | sql_error_code
f | t | value for domain positive violates check constraint "positive_check" | 23514
