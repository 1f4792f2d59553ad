exec
CREATE TABLE names (name text);
INSERT INTO names VALUES ('Crème brûlée'), ('creme fraiche'), ('ice cream cone'), ('')
----

exec
CREATE INDEX ON names USING gin (name gin_trgm_ops)
----
ERROR 42704: operator class "gin_trgm_ops" does not exist for access method "gin"

exec
CREATE EXTENSION pg_trgm;
CREATE EXTENSION unaccent;
CREATE EXTENSION fuzzystrmatch;
CREATE INDEX ON names USING gin (name gin_trgm_ops)
----

query
SELECT show_trgm('A cat_9'), show_limit()
----
show_trgm | show_limit
{"  9","  a","  c"," 9 "," a "," ca","at ",cat} | 0.3

query
SELECT name, similarity(name, 'creme'), word_similarity('creme', name), strict_word_similarity('cream co', unaccent(name)), name <-> 'cream', name <->> 'cream' FROM names ORDER BY 1
----
name | similarity | word_similarity | strict_word_similarity | ?column? | ?column?
'' | 0 | 0 | 0 | 1 | 1
Crème brûlée | 0.1875 | 0.33333334 | 0.27272728 | 0.88235295 | 0.6666666
creme fraiche | 0.42857143 | 1 | 0.27272728 | 0.8235294 | 0.5
ice cream cone | 0.1764706 | 0.5 | 0.75 | 0.57142854 | 0

query
SELECT name, name % 'creme', 'cream' <% name, name %>> 'cone' FROM names ORDER BY 1
----
name | ?column? | ?column? | ?column?
'' | f | f | f
Crème brûlée | f | f | f
creme fraiche | t | f | f
ice cream cone | f | t | t

exec
SET pg_trgm.similarity_threshold = 0.1
----

query
SELECT name FROM names WHERE name % 'creme' ORDER BY name <-> 'creme'
----
name
creme fraiche
Crème brûlée
ice cream cone

query
SELECT unaccent('Crème Łódź Straße œuf Ångström ½ “ﬁn” й 한 Việt'), public.unaccent('public.unaccent'::regdictionary, 'é')
----
unaccent | unaccent
Creme Lodz Strasse oeuf Angstrom  1/2 "fin" й 한 Viet | e

query
SELECT levenshtein('kitten', 'sitting'), levenshtein('añb', 'ab', 2, 3, 4), levenshtein_less_equal('kitten', 'sitting', 3), soundex('Tymczak'), soundex('Pfister'), soundex('1'), difference('Anne', 'Andrew')
----
levenshtein | levenshtein | levenshtein_less_equal | soundex | soundex | soundex | difference
3 | 3 | 3 | T522 | P236 | '' | 2
