exec only=spandrel
SET spandrel.dialect = 'googlesql'
----

exec only=spandrel
CREATE PROTO BUNDLE ads AS """
  syntax = "proto2";
  package shop.ads;
  message Info { optional string country_code = 1; optional int32 tier = 2 [default = 3]; }
  message Whitelist {
    enum Status { ENABLED = 1; PAUSED = 2; }
    message Feature { optional int64 feature_id = 1; optional Status status = 2; repeated string tags = 3; }
    repeated Feature feature = 1;
    map<string, Info> regions = 2;
  }
""";
CREATE TABLE Customer (
  CustomerId INT64 NOT NULL,
  Info shop.ads.Info,
  Whitelist `shop.ads.Whitelist`,
  Past ARRAY<shop.ads.Info>,
  Country STRING(MAX) AS (Info.country_code) STORED,
) PRIMARY KEY (CustomerId);
CREATE INDEX ByCountry ON Customer (Country)
----

exec only=spandrel
INSERT Customer (CustomerId, Info, Whitelist, Past) VALUES
  (1, 'country_code: "US"', 'feature { feature_id: 1 tags: ["x", "y"] } feature { feature_id: 2 status: PAUSED } regions { key: "eu" value { tier: 1 } }', NULL),
  (2, NEW shop.ads.Info('CH' AS country_code, 1 + 1 AS tier),
      NEW shop.ads.Whitelist([NEW shop.ads.Whitelist.Feature(3 AS feature_id, 'ENABLED' AS status)] AS feature, [('us', NEW shop.ads.Info())] AS regions),
      [CAST('tier: 9' AS shop.ads.Info)]),
  (3, CAST(b'\x0a\x02US' AS shop.ads.Info), NULL, [])
----

-- F1's queries: a path, a join with a repeated field, and subqueries over one.
query only=spandrel
SELECT c.CustomerId, c.Info FROM Customer AS c WHERE c.Info.country_code = 'US' ORDER BY 1
----
CustomerId | Info
1 | {"country_code":"US"}
3 | {"country_code":"US"}

query only=spandrel
SELECT c.CustomerId, f.feature_id FROM Customer AS c PROTO JOIN c.Whitelist.feature AS f WHERE f.status = 'ENABLED' ORDER BY 1
----
CustomerId | feature_id
1 | 1
2 | 3

query only=spandrel
SELECT c.CustomerId, c.Info, (SELECT COUNT(*) FROM c.Whitelist.feature f WHERE f.status = 'ENABLED') feature_count
FROM Customer AS c WHERE EXISTS (SELECT * FROM c.Whitelist.feature f WHERE f.status != 'ENABLED')
----
CustomerId | Info | feature_count
1 | {"country_code":"US"} | 1

query only=spandrel
SELECT CustomerId, n, f.*, tag FROM Customer LEFT JOIN UNNEST(Whitelist.feature) f WITH OFFSET n LEFT JOIN f.tags tag ORDER BY 1, 2, tag
----
CustomerId | n | feature_id | status | tags | tag
1 | 0 | 1 | ENABLED | {x,y} | x
1 | 0 | 1 | ENABLED | {x,y} | y
1 | 1 | 2 | PAUSED | {} | NULL
2 | 0 | 3 | ENABLED | {} | NULL
3 | NULL | NULL | NULL | NULL | NULL

query only=spandrel
SELECT CustomerId, feature_id FROM Customer, Whitelist.feature WHERE status = 'PAUSED'
----
CustomerId | feature_id
1 | 2

query only=spandrel
SELECT r.key, r.value.tier, r.value.has_tier FROM Customer c, c.Whitelist.regions r ORDER BY 1
----
key | tier | has_tier
eu | 1 | t
us | 3 | f

query types only=spandrel
SELECT Info.TIER + 1 AS next, Country, Past[SAFE_OFFSET(0)].tier, ARRAY_LENGTH(Whitelist.feature) AS features,
  CAST(Info AS BYTES) AS wire, CAST(Info AS STRING) AS spelled, TO_JSON(Info) AS json
FROM Customer ORDER BY CustomerId
----
next:int8 | Country:text | tier:int4 | features:int8 | wire:bytea | spelled:text | json:jsonb
4 | US | NULL | 2 | \x0a025553 | {"country_code":"US"} | {"country_code": "US"}
3 | CH | 9 | 1 | \x0a0243481002 | {"country_code":"CH","tier":2} | {"tier": 2, "country_code": "CH"}
4 | US | NULL | NULL | \x0a025553 | {"country_code":"US"} | {"country_code": "US"}

query only=spandrel
SELECT f.status, CAST(f.status AS INT64) AS number, CAST(f.status AS STRING) AS name, f.status > 'ENABLED' AS paused, f.status IN ('PAUSED') AS listed, COUNT(*) AS n
FROM Customer c, c.Whitelist.feature f GROUP BY f.status ORDER BY f.status
----
status | number | name | paused | listed | n
ENABLED | 1 | ENABLED | f | f | 2
PAUSED | 2 | PAUSED | t | t | 1

query only=spandrel
SELECT SAFE_CAST(b'\xff' AS shop.ads.Info) AS bad, SAFE_CAST('nonsense' AS shop.ads.Info) AS worse, CAST(2 AS shop.ads.Whitelist.Status) AS status
----
bad | worse | status
NULL | NULL | PAUSED

query only=spandrel
UPDATE Customer c SET c.Info.Country_Code = 'FR', Info.tier = NULL WHERE CustomerId = 2 THEN RETURN Info, Country
----
Info | Country
{"country_code":"FR"} | FR
UPDATE 1

exec only=spandrel
CREATE VIEW Features SQL SECURITY INVOKER AS
SELECT c.CustomerId, f.feature_id, NEW shop.ads.Info(c.Info.tier) AS brief FROM Customer c, c.Whitelist.feature f
----

query only=spandrel
SELECT * FROM Features ORDER BY feature_id
----
customerid | feature_id | brief
1 | 1 | {"tier":3}
1 | 2 | {"tier":3}
2 | 3 | {"tier":3}

exec only=spandrel
ALTER TABLE Customer ADD COLUMN Shown JSON AS (TO_JSON(Info)) STORED
----
ERROR 42P17: generation expression is not immutable

query only=spandrel
SELECT Info.nothing FROM Customer
----
ERROR 42703: field "nothing" does not exist in message shop.ads.Info

query only=spandrel
SELECT NEW shop.ads.Info(1.5 AS tier)
----
ERROR 42804: value of type FLOAT64 cannot be assigned to column "tier" of type INT64

query only=spandrel
SELECT NEW shop.ads.Info(1 AS tier, 2 AS tier)
----
ERROR 42601: field tier is given more than once

query only=spandrel
SELECT NEW INT64(1 AS tier)
----
ERROR 42809: NEW needs a message type, not INT64

query only=spandrel
SELECT Info = Info FROM Customer
----
ERROR 42883: operator does not exist: shop.ads.info = shop.ads.info

exec verbose only=spandrel
CREATE PROTO BUNDLE (shop.ads.Info)
----
ERROR 0A000: a proto bundle that lists types is not supported
HINT: Give the file itself: CREATE OR REPLACE PROTO BUNDLE name AS 'text'.

exec only=spandrel
DROP VIEW Features;
DROP TABLE Customer;
DROP PROTO BUNDLE ads
----
