exec
SET TimeZone = 'America/Chicago'
----

exec
SET DateStyle = 'ISO, MDY'
----

query
SELECT date '2031-07-04' AS day, timestamp '0044-03-15 10:11:12.05 BC' AS local,
  timestamptz '2031-07-04 10:11:12Z' AS instant
----
day | local | instant
2031-07-04 | 0044-03-15 10:11:12.05 BC | 2031-07-04 05:11:12-05

exec
SET DateStyle = 'SQL, DMY'
----

query
SELECT date '2031-07-04' AS day, timestamp '0044-03-15 10:11:12.05 BC' AS local,
  timestamptz '2031-07-04 10:11:12Z' AS instant
----
day | local | instant
04/07/2031 | 15/03/0044 10:11:12.05 BC | 04/07/2031 05:11:12 CDT

exec
SET DateStyle = 'Postgres, MDY'
----

query
SELECT date '2031-07-04' AS day, timestamp '0044-03-15 10:11:12.05 BC' AS local,
  timestamptz '2031-07-04 10:11:12Z' AS instant
----
day | local | instant
07-04-2031 | Fri Mar 15 10:11:12.05 0044 BC | Fri Jul 04 05:11:12 2031 CDT

exec
SET DateStyle = 'German'
----

query
SELECT date '2031-07-04' AS day, timestamp '0044-03-15 10:11:12.05 BC' AS local,
  timestamptz '2031-07-04 10:11:12Z' AS instant
----
day | local | instant
04.07.2031 | 15.03.0044 10:11:12.05 BC | 04.07.2031 05:11:12 CDT

exec
SET IntervalStyle = postgres
----

query
SELECT interval '0' AS zero, interval '-14 months' AS months, interval '3 days 4.5 sec' AS days,
  interval '-1 year 2 days -3 hours' AS mixed
----
zero | months | days | mixed
00:00:00 | -1 years -2 mons | 3 days 00:00:04.5 | -1 years +2 days -03:00:00

exec
SET IntervalStyle = postgres_verbose
----

query
SELECT interval '0' AS zero, interval '-14 months' AS months, interval '3 days 4.5 sec' AS days,
  interval '-1 year 2 days -3 hours' AS mixed
----
zero | months | days | mixed
@ 0 | @ 1 year 2 mons ago | @ 3 days 4.5 secs | @ 1 year -2 days 3 hours ago

exec
SET IntervalStyle = sql_standard
----

query
SELECT interval '0' AS zero, interval '-14 months' AS months, interval '3 days 4.5 sec' AS days,
  interval '-1 year 2 days -3 hours' AS mixed
----
zero | months | days | mixed
0 | -1-2 | 3 0:00:04.5 | -1-0 +2 -3:00:00

exec
SET IntervalStyle = iso_8601
----

query
SELECT interval '0' AS zero, interval '-14 months' AS months, interval '3 days 4.5 sec' AS days,
  interval '-1 year 2 days -3 hours' AS mixed
----
zero | months | days | mixed
PT0S | P-1Y-2M | P3DT4.5S | P-1Y2DT-3H

exec
SET TIME ZONE -3.5
----

query
SHOW TimeZone
----
TimeZone
<-03:30>+03:30

exec
SET TimeZone = 'asia/kolkata'
----

query
SHOW TimeZone
----
TimeZone
Asia/Kolkata

query
SET TimeZone = 'Nowhere'
----
ERROR 22023: invalid value for parameter "TimeZone": "Nowhere"
