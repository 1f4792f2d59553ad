// The small languages that functions take as text: regular expressions, jsonpath, formats, search queries and settings.
import { connect, outcomeOf } from "./client.js";
import type { Fuzzer } from "./fuzzer.js";
import { mutateText } from "./mutate.js";
import { JSON_PATHS, JSON_TEXTS, TEXT_QUERIES, TYPE_SAMPLES } from "./samples.js";

const REGEXES = [
  "^(a|b)*?c{2,5}(?:d+|e?)$",
  "([[:alpha:]_][^\\d\\s]*)\\1(?=x)(?!y)(?<=a)(?<!b)",
  "(?ix) \\m a [[.-.][=e=]a-z] \\M # comment",
  "***=a.b",
  "(?b)\\(a*\\)\\{1,2\\}\\1",
  "\\A\\x41\\u0042\\103\\cA\\y\\Y[[:<:]]\\W\\Z",
  "((a)|(b*))+\\2(x){0}(é|😀)",
];
const SUBJECTS = ["abccd", "aab aab x", "a.b\nABC", "", "é😀 a_1"];
const FLAGS = ["", "g", "i", "gn", "x", "bq", "w"];
const LIKE_PATTERNS = ["%a_c%", "a\\%%", '%#"(a|b)+[c-e]{2}#"_*'];
const TIME_FORMATS = [
  'YYYY-MM-DD"T"HH24:MI:SS.US TZH:TZM',
  "FMDay, FMDDth TMMonth Y,YYY BC",
  "IYYY-IW-ID IDDD CC Q RM J",
  "FXHH12 a.m. SSSS FF3 TZ OF",
  "Dy Mon YY WW DDD MS",
];
const TIME_TEXTS = [
  "2024-02-29T10:11:12.5 +05:30",
  "Thursday, 29th February 2,024 AD",
  "2024-09-4 060 21 1 II 2460370",
  "10 p.m. 36000 123 PST -08",
];
const NUMBER_FORMATS = ["S999G999D99", "FM0.99EEEE", "RN", "9V99PR", 'L99"x"MI9th', "B9,999.00SG PL"];
const NUMBERS = TYPE_SAMPLES.get("numeric")!;
const ZONES = [
  "Europe/Oslo",
  "EST5EDT,M3.2.0/2,M11.1.0",
  "<+0530>-5:30",
  "UTC+3",
  "AAA3BBB2,J60,300/-1:30",
  "PST",
];
const DOCUMENTS = [
  "The <b a='1'>fat</b> rats ate 1.5e3 half-baked e@x.org http://x.org/a?b &amp; /usr/bin v1.2.3",
];
const NAMES = [
  'public."a""b".c',
  "pg_catalog.lower(text)",
  "numeric(10, 2)[]",
  "timestamp(3) with time zone",
  "+(int4, int4)",
];
const SETTINGS = [
  "DateStyle",
  "search_path",
  "TimeZone",
  "statement_timeout",
  "spandrel.read_staleness",
  "spandrel.disabled_rules",
  "app.x",
];
const SETTING_VALUES = [
  "German, YMD",
  '"$user", a',
  "1.5min",
  "EXACT_STALENESS 10s",
  "READ_TIMESTAMP 2024-01-01T00:00:00Z",
  ...ZONES,
];

type Call = readonly [expression: string, ...parameters: (readonly string[])[]];

const CALLS: readonly Call[] = [
  ["$1 ~ $2, $1 ~* $2, substring($1 FROM $2)", SUBJECTS, REGEXES],
  ["regexp_matches($1, $2, $3)", SUBJECTS, REGEXES, FLAGS],
  ["regexp_replace($1, $2, $3, $4::text)", SUBJECTS, REGEXES, ["\\1-\\&\\\\"], FLAGS],
  [
    "regexp_split_to_array($1, $2), regexp_count($1, $2), regexp_instr($1, $2, 1, 2, 1, '', 1)",
    SUBJECTS,
    REGEXES,
  ],
  ["$1 LIKE $2, $1 ILIKE $2 ESCAPE $3", SUBJECTS, LIKE_PATTERNS, ["#", ""]],
  ["$1 SIMILAR TO $2, substring($1 SIMILAR $2 ESCAPE $3)", SUBJECTS, LIKE_PATTERNS, ["#"]],
  ["jsonb_path_query_tz($1, $2, '{\"x\": 2}')", JSON_TEXTS, JSON_PATHS],
  [
    "$1::jsonb @? $2::jsonpath, $1::jsonb @@ $2::jsonpath, JSON_QUERY($1::jsonb, $2::jsonpath WITH WRAPPER)",
    JSON_TEXTS,
    JSON_PATHS,
  ],
  [
    "$1::json #> $2, jsonb_set($1::jsonb, $2, '1'), json_strip_nulls($1::json)",
    JSON_TEXTS,
    ["{a,2,b}", "{-1}"],
  ],
  ["to_char($1::timestamptz, $2)", TYPE_SAMPLES.get("timestamptz")!, TIME_FORMATS],
  ["to_char($1::interval, $2)", TYPE_SAMPLES.get("interval")!, TIME_FORMATS],
  ["to_timestamp($1, $2)", TIME_TEXTS, TIME_FORMATS],
  ["to_char($1::numeric, $2), to_char($1::float8, $2)", NUMBERS, NUMBER_FORMATS],
  ["to_number($1, $2)", ["-12,345.60", "<1>", "XIV"], NUMBER_FORMATS],
  ["$1::timestamp AT TIME ZONE $2", TYPE_SAMPLES.get("timestamp")!, ZONES],
  ["format($1, 'a', 5, NULL)", ["%s %2$-10I %3$L %%", "%1$*2$s"]],
  [
    "to_tsvector($1) @@ to_tsquery($2), ts_headline($1, to_tsquery($2), $3)",
    DOCUMENTS,
    TEXT_QUERIES,
    ['MaxWords=5, MinWords=2, StartSel="<", MaxFragments=2'],
  ],
  ["websearch_to_tsquery($1), phraseto_tsquery($1)", [...TEXT_QUERIES, ...DOCUMENTS]],
  [
    "convert_from(decode($1, $2), $3)",
    ["w6k=\nYQ==", "c3a9", "a\\303\\251"],
    ["base64", "hex", "escape"],
    ["UTF8", "LATIN1"],
  ],
  ["unistr($1)", ["d\\0061t\\+000061 \\u0061\\U0001F600\\\\"]],
  ["parse_ident($1, false), to_regclass($1)", NAMES],
  ["to_regtype($1)", NAMES],
  ["to_regprocedure($1)", NAMES],
  ["$1::pair", ['(1,"a ""b""",)', "( 2,\\,,{1})"]],
  ["$1::aclitem", ["postgres=ar*w/postgres", '="U"/"postgres"']],
  ["set_config($1, $2, true)", SETTINGS, SETTING_VALUES],
  [
    "pgp_sym_decrypt(set_byte(substr(sealed, 1, $1), $2, $3), 'key') FROM messages",
    ["200", "30"],
    ["1", "3", "5", "14", "16", "20"],
    ["0", "3", "224"],
  ],
  ["dearmor($1)", ["-----BEGIN PGP MESSAGE-----\nVersion: 1\n\nYQ==\n=8l71\n-----END PGP MESSAGE-----\n"]],
];

const SETUP = `CREATE TYPE pair AS (number int, words text, list int[]);
  CREATE EXTENSION pgcrypto;
  CREATE TABLE messages AS SELECT pgp_sym_encrypt('text', 'key') AS sealed`;

export const fuzzer: Fuzzer = {
  async prepare(context) {
    const { random, trying } = context;
    const client = await connect(context);
    await client.query(SETUP);
    return () => {
      const [expression, ...parameters] = random.pick(CALLS);
      const changed = random.int(0, parameters.length - 1);
      const values = parameters.map((samples, index) =>
        index === changed || random.chance(0.1) ? mutateText(random, samples) : random.pick(samples),
      );
      trying(`SELECT ${expression} with ${JSON.stringify(values)}`);
      return outcomeOf(client.query(`SELECT ${expression}`, values));
    };
  },
};
