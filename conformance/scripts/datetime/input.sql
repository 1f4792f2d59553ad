exec
SET TimeZone = 'Europe/Berlin'
----

query
SELECT written, written::timestamptz AS instant FROM unnest(ARRAY['2031-07-04T10:11:12.5Z',
  '2031-07-04 10:11:12+05:30', 'July 4, 2031 10:11 pm EDT', '4-Jul-31', '7/4/2031 101112 Asia/Tokyo',
  '20310704T1011', '2031.185', 'J2463052.5', 'Fri Jul 4 10:11:12 2031 UTC+3', '0300-02-01 BC',
  '2031-07-04 24:00', '2031-07-04 23:59:60', 'epoch', '-infinity',
  '250000-01-01 00:00:00.000001+00']) AS written
----
written | instant
2031-07-04T10:11:12.5Z | 2031-07-04 12:11:12.5+02
2031-07-04 10:11:12+05:30 | 2031-07-04 06:41:12+02
July 4, 2031 10:11 pm EDT | 2031-07-05 04:11:00+02
4-Jul-31 | 2031-07-04 00:00:00+02
7/4/2031 101112 Asia/Tokyo | 2031-07-04 03:11:12+02
20310704T1011 | 2031-07-04 10:11:00+02
2031.185 | 2031-07-04 00:00:00+02
J2463052.5 | 2031-07-04 12:00:00+02
Fri Jul 4 10:11:12 2031 UTC+3 | 2031-07-04 15:11:12+02
0300-02-01 BC | 0300-02-01 00:00:00+00:53:28 BC
2031-07-04 24:00 | 2031-07-05 00:00:00+02
2031-07-04 23:59:60 | 2031-07-05 00:00:00+02
epoch | 1970-01-01 01:00:00+01
-infinity | -infinity
250000-01-01 00:00:00.000001+00 | 250000-01-01 01:00:00.000001+01

-- A skipped clock time takes the offset before the change, and a repeated one the offset after it.
query
SELECT timestamptz '2031-03-30 02:30' AS skipped, timestamptz '2031-10-26 02:30' AS repeated
----
skipped | repeated
2031-03-30 03:30:00+02 | 2031-10-26 02:30:00+01

query
SELECT date '2031-02-29'
----
ERROR 22008: date/time field value out of range: "2031-02-29"

query
SELECT date '2031-07'
----
ERROR 22007: invalid input syntax for type date: "2031-07"

query
SELECT timestamptz '2031-07-04 10:00 Mars/Olympus'
----
ERROR 22023: time zone "mars/olympus" not recognized

query
SELECT timestamptz '2031-07-04 10:00+16'
----
ERROR 22009: time zone displacement out of range: "2031-07-04 10:00+16"

query
SELECT timestamp '294277-01-01'
----
ERROR 22008: timestamp out of range: "294277-01-01"

query
SELECT time '1:02:03.5 pm' AS afternoon, timetz '2031-01-04 10:00 America/Denver' AS winter,
  time(1) '23:59:59.96' AS rounded
----
afternoon | winter | rounded
13:02:03.5 | 10:00:00-07 | 24:00:00

exec
SET DateStyle = 'ISO, DMY'
----

query
SELECT date '03/04/05' AS day_first
----
day_first
2005-04-03

query
SELECT written, written::interval AS span FROM unnest(ARRAY['1.5 years', '1.75 months', '2 weeks 3 hrs ago',
  '1-2 -3 4:05:06.7', '@ 1 decade 5 ms', 'P1Y2M3DT4H5M6.5S', 'P0001-02-03T04:05:06', '-infinity',
  '2562047788 hours']) AS written
----
written | span
1.5 years | 1 year 6 mons
1.75 months | 1 mon 22 days 12:00:00
2 weeks 3 hrs ago | -14 days -03:00:00
1-2 -3 4:05:06.7 | 1 year 2 mons -3 days +04:05:06.7
@ 1 decade 5 ms | 10 years 00:00:00.005
P1Y2M3DT4H5M6.5S | 1 year 2 mons 3 days 04:05:06.5
P0001-02-03T04:05:06 | 1 year 2 mons 3 days 04:05:06
-infinity | -infinity
2562047788 hours | 2562047788:00:00

query
SELECT interval '90' day AS days, interval '1:02' minute to second AS minutes,
  interval '1 day 2:03:04.56' day to minute AS cut
----
days | minutes | cut
90 days | 00:01:02 | 1 day 02:03:00

query
SELECT interval '1 day 2 days'
----
ERROR 22007: invalid input syntax for type interval: "1 day 2 days"

query
SELECT interval '2147483648 days'
----
ERROR 22015: interval field value out of range: "2147483648 days"

-- It could not be read back.
exec only=spandrel
CREATE TABLE far_times AS SELECT timetz '04:05:06+00' AT TIME ZONE 'PST99' AS at
----
ERROR 22009: time zone displacement out of range

-- The least time that an interval prints can be read back. PostgreSQL refuses it.
query only=spandrel
SELECT (interval '-9223372036854775808 microseconds 2 decades')::text::interval AS least
----
least
20 years -2562047788:00:54.775808

query only=spandrel
SELECT interval '2562047788:00:54.775808'
----
ERROR 22015: interval field value out of range: "2562047788:00:54.775808"
