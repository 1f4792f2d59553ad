query
SET statement_timeout = 90000; SET extra_float_digits TO 2; SHOW statement_timeout; SHOW Extra_Float_Digits
----
SET
SET
statement_timeout
90s
extra_float_digits
2

query
SELECT setting, unit, reset_val FROM pg_settings WHERE name = 'statement_timeout'
----
setting | unit | reset_val
90000 | ms | 0

query
SET search_path = "My Schema", public, '$user'; SHOW search_path; RESET search_path; SET datestyle = dmy; SHOW datestyle
----
SET
search_path
"My Schema", public, "$user"
RESET
SET
DateStyle
ISO, DMY

query
SET TIME ZONE -7.5; SHOW TIME ZONE; SET TIME ZONE 'asia/tokyo'; SELECT '2024-01-01 00:00Z'::timestamptz
----
SET
TimeZone
<-07:30>+07:30
SET
timestamptz
2024-01-01 09:00:00+09

-- LOCAL values end with the transaction, and a custom setting then reads as empty.
query
BEGIN; SET lock_timeout = '1s'; SET LOCAL lock_timeout = '2s'; SET LOCAL app.tenant = 'acme'; SHOW lock_timeout; COMMIT
----
BEGIN
SET
SET
SET
lock_timeout
2s
COMMIT

query
SELECT current_setting('lock_timeout') AS lock_timeout, current_setting('app.tenant') AS tenant, current_setting('app.other', true) AS other
----
lock_timeout | tenant | other
1s | '' | NULL

-- Rollbacks undo SET, to a savepoint and through an error alike.
query
BEGIN; SET app.step = 'one'; SAVEPOINT s; SET app.step = 'two'; ROLLBACK TO s; SHOW app.step; COMMIT
----
BEGIN
SET
SAVEPOINT
SET
ROLLBACK
app.step
one
COMMIT

exec
SET app.step = 'three'; SELECT 1 / 0
----
ERROR 22012: division by zero

query
SHOW app.step
----
app.step
one

query
SET LOCAL lock_timeout = 5
----
WARNING: SET LOCAL can only be used in transaction blocks
SET

query
SET no_such_thing = 1
----
ERROR 42704: unrecognized configuration parameter "no_such_thing"

query
SET server_version = '9'
----
ERROR 55P02: parameter "server_version" cannot be changed

query
SET lock_timeout = 'soon'
----
ERROR 22023: invalid value for parameter "lock_timeout": "soon"

query
SET bytea_output = 'base64'
----
ERROR 22023: invalid value for parameter "bytea_output": "base64"

query only=spandrel
SET standard_conforming_strings = off
----
ERROR 0A000: setting standard_conforming_strings to "off" is not supported

query only=spandrel
SET spandrel.read_lock_mod = 'pessimistic'
----
ERROR 42704: unrecognized configuration parameter "spandrel.read_lock_mod"

exec
PREPARE leftover AS SELECT 1; SET lock_timeout = 7
----

query
DISCARD ALL
----
DISCARD ALL

query
SHOW lock_timeout; SELECT count(*) FROM pg_prepared_statements
----
lock_timeout
0
count
0
