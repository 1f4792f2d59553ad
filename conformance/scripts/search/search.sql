query
SELECT to_tsvector('english',
  'The well-known sailors added 3.5 knots; mail ann@example.org or see http://example.org/logs <i>today</i>')
----
to_tsvector
'/logs':15 '3.5':7 'add':6 'ann@example.org':10 'example.org':14 'example.org/logs':13 'knot':8 'known':4 'mail':9 'sailor':5 'see':12 'today':16 'well':3 'well-known':2

query
SELECT $$b:3,1A 'it''s' a:2 b:1$$::tsvector AS vector, 'a:*B & !(b | c) <2> d'::tsquery AS query
----
vector | query
'a':2 'b':1A,3 'it''s' | 'a':*B & !( 'b' | 'c' ) <2> 'd'

query
SELECT to_tsquery('english', 'sailing <-> the <-> seas & !the') AS syntax, phraseto_tsquery('english',
  'ships of the line') AS phrase, websearch_to_tsquery('english', '"tall ships" or boats -motor') AS web
----
syntax | phrase | web
'sail' <2> 'sea' | 'ship' <3> 'line' | 'tall' <-> 'ship' | 'boat' & !'motor'

query
SELECT 'a & & b'::tsquery
----
ERROR 42601: syntax error in tsquery: "a & & b"

exec
CREATE TABLE notes (id int PRIMARY KEY, words tsvector);
INSERT INTO notes VALUES (1, to_tsvector('english', 'Tall ships sail the seas')), (2,
  setweight(to_tsvector('english', 'A ship'), 'A') || to_tsvector('english', 'with tall masts sails'))
----

query
SELECT query, array_agg(id ORDER BY id) FILTER (WHERE words @@ query::tsquery) AS found FROM notes,
  unnest(ARRAY['tall & ship', 'tall <-> ship', 'ship:A', 'ma:*', '!tall <-> ship',
  'sea | !ship']) AS query GROUP BY query ORDER BY query
----
query | found
!tall <-> ship | {2}
ma:* | {2}
sea | !ship | {1}
ship:A | {2}
tall & ship | {1,2}
tall <-> ship | {1}

query
SELECT id, round(ts_rank(words, 'tall & ship')::numeric, 4) AS near, round(ts_rank(words, 'sail | ship',
  1)::numeric, 4) AS often, round(ts_rank_cd(words, 'tall & sail')::numeric, 4) AS dense
  FROM notes ORDER BY id
----
id | near | often | dense
1 | 0.0991 | 0.0262 | 0.0500
2 | 0.3115 | 0.1440 | 0.0500

query
SELECT ts_headline('english',
  'Long ago, and far from any harbour, two tall ships sailed through a storm that lasted for days',
  'ship & storm', 'MinWords=4, MaxWords=8, StartSel=[, StopSel=]')
----
ts_headline
[ships] sailed through a [storm]

query
SELECT to_tsvector('english', '{"title": "Tall ships", "tags": ["seas", 7]}'::jsonb)
----
to_tsvector
'sea':1 'ship':4 'tall':3

query only=spandrel
SELECT to_tsvector('irish', 'longa')
----
ERROR 0A000: text search configuration "irish" is not supported

exec
CREATE TABLE pages (title text, body text, words tsvector);
CREATE TRIGGER a_index BEFORE INSERT OR UPDATE ON pages
  FOR EACH ROW EXECUTE FUNCTION tsvector_update_trigger(words, 'pg_catalog.english', title, body);
CREATE TRIGGER z_skip BEFORE UPDATE ON pages FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger();
INSERT INTO pages VALUES ('Tall ships', 'sailing'), (NULL, 'rowing')
----

query
UPDATE pages SET body = 'rowing' RETURNING words
----
words
'row':3 'ship':2 'tall':1
UPDATE 1
