exec
CREATE FUNCTION entered(text, int) RETURNS text STRICT RETURN $1 || '+' || $2;
CREATE FUNCTION departed(text, int) RETURNS text STRICT RETURN CASE WHEN $2 <> 4 THEN $1 || '-' || $2 END;
CREATE AGGREGATE trace (int) (stype = text, sfunc = entered, initcond = 'plain', mstype = text, msfunc = entered, minvfunc = departed, minitcond = 'moving')
----

-- An inverse function that gives NULL makes the frame start afresh.
query
SELECT n, trace(n) OVER (ORDER BY n ROWS 1 PRECEDING), trace(n) OVER (ORDER BY n) FROM generate_series(1, 7) n ORDER BY n
----
n | trace | trace
1 | moving+1 | plain+1
2 | moving+1+2 | plain+1+2
3 | moving+1+2-1+3 | plain+1+2+3
4 | moving+1+2-1+3-2+4 | plain+1+2+3+4
5 | moving+1+2-1+3-2+4-3+5 | plain+1+2+3+4+5
6 | moving+5+6 | plain+1+2+3+4+5+6
7 | moving+5+6-5+7 | plain+1+2+3+4+5+6+7

exec
CREATE AGGREGATE lame (int) (stype = text, sfunc = entered, initcond = '', mstype = text, msfunc = entered, minitcond = '')
----
ERROR 42P13: aggregate minvfunc must be specified
