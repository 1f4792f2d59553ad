exec
SET TimeZone = 'America/New_York'
----

-- A day follows the clocks across a change, and 24 hours do not.
query
SELECT noon + interval '1 day' AS next_day, noon + interval '24 hours' AS later, date_add(noon, '1 day',
  'UTC') AS in_utc FROM (VALUES (timestamptz '2031-03-08 12:00')) AS v (noon)
----
next_day | later | in_utc
2031-03-09 12:00:00-04 | 2031-03-09 13:00:00-04 | 2031-03-09 13:00:00-04

query
SELECT date '2032-01-31' + interval '1 month' AS clamped, date '2032-03-01' - date '2031-03-01' AS days,
  time '23:00' + interval '2 hours' AS wrapped
----
clamped | days | wrapped
2032-02-29 00:00:00 | 366 | 01:00:00

query
SELECT age(timestamp '2031-03-01', timestamp '1980-08-31 12:00') AS age,
  timestamp '2031-03-01' - timestamp '0001-01-01 12:00' AS elapsed
----
age | elapsed
50 years 6 mons 12:00:00 | 741500 days 12:00:00

query
SELECT interval '1 month 1 day' * 1.5 AS product, interval '1 month' / 7 AS quotient,
  justify_interval('1 month -1 hour') AS justified
----
product | quotient | justified
1 mon 16 days 12:00:00 | 4 days 06:51:25.6896 | 29 days 23:00:00

query
SELECT timestamp 'infinity' - timestamp 'infinity'
----
ERROR 22008: interval out of range

query
SELECT timestamp '294276-12-31' + interval '1 day'
----
ERROR 22008: timestamp out of range

query
SELECT field, extract(epoch FROM instant) = date_part('epoch', instant) AS alike, date_part(field,
  instant) AS part FROM (VALUES (timestamptz '2033-01-01 03:04:05.25Z')) AS v (instant),
  unnest('{year,isoyear,week,quarter,dow,doy,hour,milliseconds,century,timezone_hour}'::text[]) AS field ORDER BY field
----
field | alike | part
century | t | 21
dow | t | 5
doy | t | 366
hour | t | 22
isoyear | t | 2032
milliseconds | t | 5250
quarter | t | 4
timezone_hour | t | -5
week | t | 53
year | t | 2032

query
SELECT extract(second FROM time '1:02:03.5') AS second, extract(year FROM date 'infinity') AS year,
  extract(day FROM date 'infinity') AS day, extract(epoch FROM interval '1 year 1 day') AS epoch
----
second | year | day | epoch
3.500000 | Infinity | NULL | 31644000.000000

query
SELECT extract(hour FROM date '2031-01-01')
----
ERROR 0A000: unit "hour" not supported for type date

query
SELECT unit, date_trunc(unit, timestamptz '2031-11-02 06:30:45Z') AS start
  FROM unnest('{hour,day,week,quarter,decade,century}'::text[]) AS unit ORDER BY 2
----
unit | start
century | 2001-01-01 00:00:00-05
decade | 2030-01-01 00:00:00-05
quarter | 2031-10-01 00:00:00-04
week | 2031-10-27 00:00:00-04
day | 2031-11-02 00:00:00-04
hour | 2031-11-02 01:00:00-05

query
SELECT date_bin('15 min', timestamp '1999-01-01 10:44', timestamp '2031-01-01 00:05') AS bin,
  timestamp '2031-07-01' AT TIME ZONE 'Australia/Sydney' AS there
----
bin | there
1999-01-01 10:35:00 | 2031-06-30 10:00:00-04

query
SELECT generate_series(timestamptz '2031-03-08 02:30', '2031-03-10 12:00', '1 day')
----
generate_series
2031-03-08 02:30:00-05
2031-03-09 03:30:00-04
2031-03-10 03:30:00-04

query
SELECT (date '2031-01-01', date '2031-02-01') OVERLAPS (date '2031-02-01', interval '1 day') AS touching,
  make_timestamptz(2031, 7, 4, 1, 2, 3.5, '+02') AS made, to_timestamp(1e9 + 0.5) AS unix
----
touching | made | unix
f | 2031-07-03 19:02:03.5-04 | 2001-09-08 21:46:40.5-04

query
SELECT sum(span), avg(span), max(span), count(DISTINCT span)
  FROM unnest('{1 month,30 days,1 hour}'::interval[]) AS span WHERE span <> '1 month' OR span::text LIKE '%day%'
----
sum | avg | max | count
30 days 01:00:00 | 15 days 00:30:00 | 30 days | 2

query
SELECT now() = transaction_timestamp() AS fixed, clock_timestamp() >= now() AS moving,
  timestamptz 'today' = current_date AS today
----
fixed | moving | today
t | t | t

query
SELECT extract(year FROM day) AS year, count(*)
  FROM unnest('{2031-01-01,2031-12-31,infinity,-infinity,NULL}'::date[]) AS day GROUP BY 1 ORDER BY 1
----
year | count
-Infinity | 1
2031 | 2
Infinity | 1
NULL | 1

query
SELECT date '3000000-01-01' > timestamp '2031-01-01' AS past_the_last_timestamp
----
past_the_last_timestamp
t
