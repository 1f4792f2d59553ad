exec
CREATE EXTENSION ltree;
CREATE TABLE tree (path ltree PRIMARY KEY);
INSERT INTO tree VALUES ('top'), ('top.a'), ('top.a-b'), ('top.a.Red_Fox'), ('top.a.b.c'), ('top.ab'), ('')
----

exec
CREATE INDEX ON tree USING gist (path)
----

query
SELECT path, nlevel(path), path <@ 'top.a', path @> 'top.a', path || 'x'::text, index(path, 'a.b') FROM tree ORDER BY path
----
path | nlevel | ?column? | ?column? | ?column? | index
'' | 0 | f | t | x | -1
top | 1 | f | t | top.x | -1
top.a | 2 | t | t | top.a.x | -1
top.a.Red_Fox | 3 | t | f | top.a.Red_Fox.x | -1
top.a.b.c | 4 | t | f | top.a.b.c.x | 1
top.a-b | 2 | f | f | top.a-b.x | -1
top.ab | 2 | f | f | top.ab.x | -1

query
SELECT pattern, array_agg(path ORDER BY path) FROM tree, unnest('{*.a.*,"top.*{1}","*.fox@%",top.!a.*,"top.a|b{2,}.*",top.a*,"*{,1}"}'::text[]) pattern WHERE path ~ pattern::lquery GROUP BY 1 ORDER BY 1
----
pattern | array_agg
*.a.* | {top.a,top.a.Red_Fox,top.a.b.c}
*.fox@% | {top.a.Red_Fox}
*{,1} | {"",top}
top.!a.* | {top.a-b,top.ab}
top.*{1} | {top.a,top.a-b,top.ab}
top.a* | {top.a,top.a-b,top.ab}
top.a|b{2,}.* | {top.a.b.c}

query
SELECT 'a*@|b.*{0,}.c{1,1}.*{2,3}'::lquery, subpath('a.b.c', -2), subpath('a.b.c', 0, -1), subltree('a.b.c', 1, 2), lca('a.b.c', 'a.b'), lca('{a.b.c,a.b.d}'::ltree[]), '{x,a.b}'::ltree[] ?<@ 'a'
----
lquery | subpath | subpath | subltree | lca | lca | ?column?
a@*|b.*.c{1}.*{2,3} | b.c | a.b | b | a | a.b | a.b

query
SELECT subpath('a', 1)
----
ERROR 22023: invalid positions

query
SELECT 'a..b'::ltree
----
ERROR 42601: ltree syntax error in "a..b"

query
SELECT 'a.{2}'::lquery
----
ERROR 42601: lquery syntax error in "a.{2}"

-- A stored expression finds its operators under any search path, and prints them for one that is empty.
exec
CREATE TABLE leaves (path ltree CHECK (path <@ 'top' AND path <> 'top'));
SET search_path = '';
INSERT INTO public.leaves VALUES ('top.z')
----

query
SELECT pg_get_constraintdef(oid), 'a' OPERATOR(public.=) 'a'::public.ltree FROM pg_constraint WHERE conrelid = 'public.leaves'::regclass
----
pg_get_constraintdef | ?column?
CHECK (((path OPERATOR(public.<@) 'top'::public.ltree) AND (path OPERATOR(public.<>) 'top'::public.ltree))) | t
