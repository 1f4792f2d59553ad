query
SELECT digest('a', 'sha1')
----
ERROR 42883: function digest(unknown, unknown) does not exist

exec
CREATE EXTENSION pgcrypto; CREATE EXTENSION "uuid-ossp"; CREATE EXTENSION citext
----

query
SELECT digest('a', 'sha1'), hmac('a', 'key', 'md5'), uuid_generate_v5(uuid_ns_dns(), 'example.org'),
  uuid_extract_version(uuid_generate_v1())
----
digest | hmac | uuid_generate_v5 | uuid_extract_version
\x86f7e437faa5a7fce15d1ddcb9eaeaea377667b8 | \x80ea44ccea14cc2263889567cfacccd7 | aad03681-8b63-5304-89e0-8ca8f49461b5 | 1

query
SELECT crypt('secret', '$2a$04$abcdefghijklmnopqrstuu') AS bf, crypt('secret', '$1$abcdefgh') AS md5
----
bf | md5
$2a$04$abcdefghijklmnopqrstuu2r9OfJnfCsdneAXAGHnS4UpFFP8WIrW | $1$abcdefgh$cHJi5PXp/ki/ktXzqlk6I1

query
SELECT crypt('secret', hash) = hash AS accepted, crypt('other', hash) = hash AS refused
  FROM (SELECT crypt('secret', gen_salt('bf', 4)) OFFSET 0) AS t(hash)
----
accepted | refused
t | f

query
SELECT encrypt('text', 'key', 'aes'), pgp_sym_decrypt(pgp_sym_encrypt('é', 'key', 'cipher-algo=aes256'),
  'key')
----
encrypt | pgp_sym_decrypt
\x15e36637363712fc2e699b9c95b75393 | é

query
SELECT pgp_sym_decrypt(pgp_sym_encrypt('text', 'key'), 'wrong')
----
ERROR 39000: Wrong key or corrupt data

exec
CREATE TABLE people (email citext PRIMARY KEY)
----

exec
INSERT INTO people VALUES ('Ann@example.org'), ('bob@example.org')
----

exec
INSERT INTO people VALUES ('ANN@example.org')
----
ERROR 23505: duplicate key value violates unique constraint "people_pkey"

query
SELECT email, email LIKE 'ann%' AS matches, replace(email, 'EXAMPLE', 'x')
  FROM people WHERE email = 'ann@EXAMPLE.org'
----
email | matches | replace
Ann@example.org | t | Ann@x.org
