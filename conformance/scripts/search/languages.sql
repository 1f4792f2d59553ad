query
SELECT to_tsvector('french', 'Les chattes mangeaient des souris'), to_tsvector('spanish', 'Los gatos corrían rápidamente'), to_tsvector('russian', 'Ёжики бежали по лёгкой дороге')
----
to_tsvector | to_tsvector | to_tsvector
'chatt':2 'le':1 'mang':3 'sour':5 | 'corr':3 'gat':2 'rapid':4 | 'бежа':2 'дорог':5 'ежик':1 'легк':4

query
SELECT to_tsvector('german', 'Die Lehrerinnen regeln das Kernsystem mit neuen Quellen und Schluesseln')
----
to_tsvector
'kernsystem':5 'lehr':2 'neu':7 'quell':8 'regel':3 'schlussel':10

query
SELECT cfgname, to_tsvector(oid::regconfig, 'organisationen') FROM pg_ts_config WHERE cfgname IN ('danish', 'dutch', 'swedish', 'simple') ORDER BY 1
----
cfgname | to_tsvector
danish | 'organisation':1
dutch | 'organisation':1
simple | 'organisationen':1
swedish | 'organisation':1

query
SELECT to_tsvector('italian', 'i gatti neri') @@ plainto_tsquery('italian', 'il gatto')
----
?column?
t
