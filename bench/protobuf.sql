-- Reads fields of the same million documents as messages and as jsonb. Run it with psql in an empty database.
CREATE PROTO BUNDLE ads AS $$
  syntax = "proto3";
  message Address { string street = 1; string city = 2; int32 zip = 3; }
  message Feature { int32 id = 1; int32 weight = 2; }
  message Info {
    int32 id = 1; string name = 2; string country = 3; Address address = 4; repeated Feature features = 5; int32 budget = 6;
  }
$$;
CREATE TABLE documents (id int PRIMARY KEY, info jsonb);
CREATE TABLE messages (id int PRIMARY KEY, info Info);
INSERT INTO documents
SELECT n, jsonb_build_object(
  'id', n, 'name', 'Customer ' || n, 'country', chr(65 + n % 26) || 'S', 'budget', n % 9973 + 1,
  'address', jsonb_build_object('street', n % 997 || ' Main Street', 'city', 'City ' || n % 100, 'zip', 10000 + n % 80000),
  'features', jsonb_build_array(
    jsonb_build_object('id', 1, 'weight', n % 7 + 1), jsonb_build_object('id', 2, 'weight', n % 11 + 1), jsonb_build_object('id', 3, 'weight', 5)))
FROM generate_series(1, 1000000) n;
\timing on
INSERT INTO messages SELECT * FROM documents;
SELECT avg(length(info::bytea)) FROM messages;
SELECT avg(length(info::text)) FROM documents;

SELECT count(*) FROM messages WHERE (info).country = 'US' \watch i=0 c=7
SELECT count(*) FROM documents WHERE info->>'country' = 'US' \watch i=0 c=7
SELECT sum((info).budget) FROM messages \watch i=0 c=7
SELECT sum((info->>'budget')::int) FROM documents \watch i=0 c=7
SELECT count(*) FROM (SELECT (info).address.city FROM messages GROUP BY 1) cities \watch i=0 c=7
SELECT count(*) FROM (SELECT info->'address'->>'city' FROM documents GROUP BY 1) cities \watch i=0 c=7
SELECT sum(f.weight) FROM messages, unnest((info).features) f \watch i=0 c=7
SELECT sum((f->>'weight')::int) FROM documents, jsonb_array_elements(info->'features') f \watch i=0 c=7
