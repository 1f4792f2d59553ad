query
SELECT template, '[' || to_char(-1234.5, template) || ']' AS negative, '[' || to_char(0.25,
  template) || ']' AS small FROM unnest(ARRAY['9G999D99', 'FM9,990.099', '00000.9', 'S9999.9', '9999.99S',
  '9999.9MI', 'SG9999', '9999.9PR', '99.9', '9999V99', '9.99EEEE', '"n="FM9999']) AS template
----
template | negative | small
9G999D99 | [-1,234.50] | [      .25]
FM9,990.099 | [-1,234.5] | [0.25]
00000.9 | [-01234.5] | [ 00000.3]
S9999.9 | [-1234.5] | [    +.3]
9999.99S | [1234.50-] | [    .25+]
9999.9MI | [1234.5-] | [    .3 ]
SG9999 | [-1235] | [+   0]
9999.9PR | [<1234.5>] | [     .3 ]
99.9 | [-##.#] | [   .3]
9999V99 | [-123450] | [     25]
9.99EEEE | [-1.23e+03] | [ 2.50e-01]
"n="FM9999 | [n=-1235] | [n=0]

query
SELECT to_char(1994, 'FMRN') AS roman, to_char(112, 'FM999th') AS ordinal, to_char(2.5::float8,
  'FM9') AS halfway, to_char('NaN'::numeric, 'FM999') AS nan
----
roman | ordinal | halfway | nan
MCMXCIV | 112th | 2 | NaN

query
SELECT to_number('-1,234.567', '9G999D99') AS grouped, to_number('<12>', '99PR') AS bracketed,
  to_number('$ 12.5-', 'L99.9S') AS money, to_number('mcmxciv', 'RN') AS roman
----
grouped | bracketed | money | roman
-1234.56 | -12 | -12.5 | 1994

query only=spandrel
SELECT to_char(1, '9.9.9')
----
ERROR 42601: cannot use "." after "." in a number format
