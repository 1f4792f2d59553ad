exec
CREATE TABLE hosts (address inet PRIMARY KEY);
INSERT INTO hosts VALUES ('10.1.2.3'), ('10.1.2.3/8'), ('10.0.0.0/16'), ('2001:DB8:0:0:1:0:0:1/64'),
  ('::ffff:1.2.3.4'), ('9.255.0.1')
----

query
SELECT address, network(address), broadcast(address), abbrev(address::cidr),
  address <<= '10/8' AS inside FROM hosts ORDER BY address
----
address | network | broadcast | abbrev | inside
9.255.0.1 | 9.255.0.1/32 | 9.255.0.1 | 9.255.0.1/32 | f
10.1.2.3/8 | 10.0.0.0/8 | 10.255.255.255/8 | 10/8 | t
10.0.0.0/16 | 10.0.0.0/16 | 10.0.255.255/16 | 10.0/16 | t
10.1.2.3 | 10.1.2.3/32 | 10.1.2.3 | 10.1.2.3/32 | t
::ffff:1.2.3.4 | ::ffff:1.2.3.4/128 | ::ffff:1.2.3.4 | ::ffff:1.2.3.4/128 | f
2001:db8::1:0:0:1/64 | 2001:db8::/64 | 2001:db8::ffff:ffff:ffff:ffff/64 | 2001:db8::/64 | f

query
SELECT inet '10.0.0.255' + 2 AS next, inet '10.0.1.0' - inet '10.0.0.0' AS distance,
  inet_merge('10.1.0.0/16', '10.3.0.0/16') AS merged, cidr '192.168.1' AS classful
----
next | distance | merged | classful
10.0.1.1 | 256 | 10.0.0.0/14 | 192.168.1.0/24

query
SELECT cidr '10.0.0.1/8'
----
ERROR 22P02: invalid cidr value: "10.0.0.1/8"

query
SELECT inet '255.255.255.255' + 1
----
ERROR 22003: result is out of range

query
SELECT macaddr '0A1b.2c3d.4e5f' AS six, macaddr '0a-1b-2c-3d-4e-5f'::macaddr8 AS eight,
  trunc(macaddr '0a1b2c3d4e5f') AS maker
----
six | eight | maker
0a:1b:2c:3d:4e:5f | 0a:1b:2c:ff:fe:3d:4e:5f | 0a:1b:2c:00:00:00
