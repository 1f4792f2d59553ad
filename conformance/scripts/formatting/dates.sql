exec
SET TimeZone = 'Asia/Kolkata'
----

query
SELECT template, to_char(timestamptz '2031-01-02 15:04:05.678', template) || '.' AS written
  FROM unnest(ARRAY['YYYY-MM-DD"T"HH24:MI:SS.MSOF', 'Day, FMDDth Month Y,YYY', 'dy MON RM Q CC BC',
  'HH12:MI a.m. TZ', 'IYYY-IW-ID DDD J SSSS FF2']) AS template
----
template | written
YYYY-MM-DD"T"HH24:MI:SS.MSOF | 2031-01-02T15:04:05.678+05:30.
Day, FMDDth Month Y,YYY | Thursday , 2nd January   2,031.
dy MON RM Q CC BC | thu JAN I    1 21 AD.
HH12:MI a.m. TZ | 03:04 p.m. IST.
IYYY-IW-ID DDD J SSSS FF2 | 2031-01-4 002 2462869 54245 67.

query
SELECT to_char(interval '1 year 50 hours -3 seconds', 'YY HH24 HH MI SS') AS span,
  to_char(timestamp 'infinity', 'YYYY') AS infinite
----
span | infinite
01 49 01 59 57 | NULL

query
SELECT to_char(interval '1 day', 'Month')
----
ERROR 22007: invalid format specification for an interval value

query
SELECT written, to_timestamp(written, template) FROM (VALUES ('2031/7/4  9.05', 'YYYY-MM-DD HH24:MI'),
  ('310704', 'YYMMDD'), ('4th july 2031 12:30 AM', 'DDth Month YYYY HH:MI PM'), ('2031-27-5', 'IYYY-IW-ID'),
  ('2031 185 1.25 -03', 'YYYY DDD SS.MS TZH'), ('2031 PST', 'YYYY TZ')) AS v (written, template)
----
written | to_timestamp
2031/7/4  9.05 | 2031-07-04 09:05:00+05:30
310704 | 2031-07-04 00:00:00+05:30
4th july 2031 12:30 AM | 2031-07-04 00:30:00+05:30
2031-27-5 | 2031-07-04 00:00:00+05:30
2031 185 1.25 -03 | 2031-07-04 08:30:01.25+05:30
2031 PST | 2031-01-01 13:30:00+05:30

query
SELECT to_date('2031-02-30', 'YYYY-MM-DD')
----
ERROR 22008: date/time field value out of range: "2031-02-30"

query
SELECT to_date('2031 07 3', 'YYYY MM ID')
----
ERROR 22007: invalid combination of date conventions

query
SELECT to_date('2031 Juk', 'YYYY Mon')
----
ERROR 22007: invalid value "Juk" for "Mon"
