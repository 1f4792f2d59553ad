query
SELECT '1234567.895'::money, '($1,000.5)'::money, '-$.01'::money, 12::money, 1.005::money, '2.50'::money::numeric, '-92233720368547758.08'::money
----
money | money | money | money | money | numeric | money
$1,234,567.90 | -$1,000.50 | -$0.01 | $12.00 | $1.01 | 2.50 | -$92,233,720,368,547,758.08

query
SELECT m + m, m - '9', m * 3, 0.5::float8 * m, m / 2, m / 2.0::float8, m / '2'::money, m > '1' FROM (VALUES ('8.75'::money)) v (m)
----
?column? | ?column? | ?column? | ?column? | ?column? | ?column? | ?column? | ?column?
$17.50 | -$0.25 | $26.25 | $4.38 | $4.37 | $4.38 | 4.375 | t

query
SELECT sum(m), max(m) FROM (VALUES ('8.75'::money), ('1.25'), (NULL)) v (m)
----
sum | max
$10.00 | $8.75

query
SELECT '92233720368547758.07'::money + '0.01'
----
ERROR 22003: money out of range

query
SELECT '1x'::money
----
ERROR 22P02: invalid input syntax for type money: "1x"

query
SELECT '1'::money / 0
----
ERROR 22012: division by zero

exec
CREATE TABLE places (id int PRIMARY KEY, at point, fee money);
INSERT INTO places VALUES (1, ' ( 3, 4.5 ) ', 2), (2, '1e1,-2', '3.10'), (3, point(0, 0), NULL)
----

query
SELECT at, at[0], at[1], at[2], at + '(1,1)', at * '(0,1)', at / '(2,0)', at ~= '(0,0)', at << '(5,0)', fee FROM places ORDER BY at <-> '(0,0)'
----
at | at | at | at | ?column? | ?column? | ?column? | ?column? | ?column? | fee
(0,0) | 0 | 0 | NULL | (1,1) | (0,0) | (0,0) | t | t | NULL
(3,4.5) | 3 | 4.5 | NULL | (4,5.5) | (-4.5,3) | (1.5,2.25) | f | t | $2.00
(10,-2) | 10 | -2 | NULL | (11,-1) | (2,10) | (5,-1) | f | f | $3.10

query
SELECT '(1,2,3)'::point
----
ERROR 22P02: invalid input syntax for type point: "(1,2,3)"

query
SELECT int4send(1), float8send(1), uuid_send('00000000-0000-0000-0000-000000000001'), min(ROW(id, fee)) FROM places
----
int4send | float8send | uuid_send | min
\x00000001 | \x3ff0000000000000 | \x00000000000000000000000000000001 | (1,$2.00)
