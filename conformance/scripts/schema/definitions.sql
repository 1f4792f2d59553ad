-- Definitions print in PostgreSQL's normalised form, which migration tools compare as text.
exec
CREATE TABLE plot (id int PRIMARY KEY, kind varchar(8) DEFAULT 'wood' CHECK (kind IN ('wood', 'field')),
  area numeric(8, 2) DEFAULT -1.5 CHECK (area BETWEEN 0 AND 10 OR NOT area * 2 + 1 > 7), sown date DEFAULT current_date,
  tags text[] DEFAULT '{a, b}', parent int REFERENCES plot ON DELETE SET NULL DEFERRABLE,
  CHECK (coalesce(kind, '') NOT LIKE 'x%' AND extract(year FROM sown) > 2000));
  CREATE INDEX ON plot (lower(kind) DESC NULLS LAST, (id % 4)) INCLUDE (area) WHERE id <> 0 AND sown IS NOT NULL;
  COMMENT ON COLUMN plot.area IS 'Hectares'
----

query
SELECT pg_get_constraintdef(oid) AS plain, pg_get_constraintdef(oid, true) AS pretty FROM pg_constraint
  WHERE conrelid = 'plot'::regclass ORDER BY conname
----
plain | pretty
CHECK ((((area >= (0)::numeric) AND (area <= (10)::numeric)) OR (NOT (((area * (2)::numeric) + (1)::numeric) > (7)::numeric)))) | CHECK (area >= 0::numeric AND area <= 10::numeric OR NOT (area * 2::numeric + 1::numeric) > 7::numeric)
CHECK ((((COALESCE(kind, ''::character varying))::text !~~ 'x%'::text) AND (EXTRACT(year FROM sown) > (2000)::numeric))) | CHECK (COALESCE(kind, ''::character varying)::text !~~ 'x%'::text AND EXTRACT(year FROM sown) > 2000::numeric)
NOT NULL id | NOT NULL id
CHECK (((kind)::text = ANY ((ARRAY['wood'::character varying, 'field'::character varying])::text[]))) | CHECK (kind::text = ANY (ARRAY['wood'::character varying, 'field'::character varying]::text[]))
FOREIGN KEY (parent) REFERENCES plot(id) ON DELETE SET NULL DEFERRABLE | FOREIGN KEY (parent) REFERENCES plot(id) ON DELETE SET NULL DEFERRABLE
PRIMARY KEY (id) | PRIMARY KEY (id)

query
SELECT indexdef FROM pg_indexes WHERE tablename = 'plot' ORDER BY indexname
----
indexdef
CREATE INDEX plot_lower_expr_area_idx ON public.plot USING btree (lower((kind)::text) DESC NULLS LAST, ((id % 4))) INCLUDE (area) WHERE ((id <> 0) AND (sown IS NOT NULL))
CREATE UNIQUE INDEX plot_pkey ON public.plot USING btree (id)

query
SELECT column_name, data_type, udt_name, character_maximum_length, numeric_precision, column_default, is_nullable
  FROM information_schema.columns WHERE table_name = 'plot' ORDER BY ordinal_position
----
column_name | data_type | udt_name | character_maximum_length | numeric_precision | column_default | is_nullable
id | integer | int4 | NULL | 32 | NULL | NO
kind | character varying | varchar | 8 | NULL | 'wood'::character varying | YES
area | numeric | numeric | NULL | 8 | '-1.5'::numeric | YES
sown | date | date | NULL | NULL | CURRENT_DATE | YES
tags | ARRAY | _text | NULL | NULL | '{a,b}'::text[] | YES
parent | integer | int4 | NULL | 32 | NULL | YES

query
SELECT attname, format_type(atttypid, atttypmod), col_description(attrelid, attnum) FROM pg_attribute
  WHERE attrelid = 'plot'::regclass AND attnum > 0 ORDER BY attnum
----
attname | format_type | col_description
id | integer | NULL
kind | character varying(8) | NULL
area | numeric(8,2) | Hectares
sown | date | NULL
tags | text[] | NULL
parent | integer | NULL

exec
CREATE VIEW summary AS WITH big AS (SELECT * FROM plot WHERE area > 5)
  SELECT p.kind, count(*) FILTER (WHERE b.id IS NULL) AS small, CASE WHEN p.kind = 'wood' THEN 1 END AS wooded
  FROM plot p LEFT JOIN big b ON b.id = p.id WHERE EXISTS (SELECT 1 FROM plot c WHERE c.parent = p.id)
  GROUP BY p.kind ORDER BY small DESC LIMIT 3
----

query
SELECT string_to_table(pg_get_viewdef('summary'::regclass, true), E'\n') AS line
----
line
 WITH big AS (
         SELECT plot.id,
            plot.kind,
            plot.area,
            plot.sown,
            plot.tags,
            plot.parent
           FROM plot
          WHERE plot.area > 5::numeric
        )
 SELECT p.kind,
    count(*) FILTER (WHERE b.id IS NULL) AS small,
        CASE
            WHEN p.kind::text = 'wood'::text THEN 1
            ELSE NULL::integer
        END AS wooded
   FROM plot p
     LEFT JOIN big b ON b.id = p.id
  WHERE (EXISTS ( SELECT 1
           FROM plot c
          WHERE c.parent = p.id))
  GROUP BY p.kind
  ORDER BY (count(*) FILTER (WHERE b.id IS NULL)) DESC
 LIMIT 3;

exec
CREATE VIEW unpacked AS SELECT r.a, (p).*, p.kind IS NOT JSON AS plain FROM json_to_record('{}') AS r(a int), plot p
----

query
SELECT pg_get_viewdef('unpacked') ~ 'r\(a integer\)' AS typed
----
typed
t

exec
CREATE FUNCTION fence(sides int, OUT posts bigint, gap numeric DEFAULT 2) LANGUAGE sql STABLE AS 'SELECT 1::bigint'
----

query
SELECT oid::regprocedure, pg_get_function_arguments(oid), pg_get_function_result(oid) FROM pg_proc WHERE proname = 'fence'
----
oid | pg_get_function_arguments | pg_get_function_result
fence(integer,numeric) | sides integer, OUT posts bigint, gap numeric DEFAULT 2 | bigint

query
SELECT 'int4[]'::regtype, 'character varying(3)'::regtype, '"plot"'::regclass, 'pg_class'::regclass::oid, to_regtype('nothing')
----
regtype | regtype | regclass | oid | to_regtype
integer[] | character varying | plot | 1259 | NULL

query
SELECT 'nothing'::regclass
----
ERROR 42P01: relation "nothing" does not exist

query
SELECT 'int) AS SELECT 1 --'::regtype IS NULL
----
ERROR 42601: syntax error at or near ")"
