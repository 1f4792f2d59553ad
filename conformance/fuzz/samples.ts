// Valid input for the fuzzers to start from, in as many spellings as each parser has.

const INTEGERS = ["0", " -12 ", "+32767", "0x1F", "0o17", "0b101", "1_000"];
const DECIMALS = [
  "1.50",
  "-.5e-3",
  "12345678901234567890.123456789",
  "NaN",
  "-Infinity",
  "1E+20",
  "0x10",
  "1_0.0_1",
];
const TEXTS = ["plain", "", 'a,b "c" \\ \t\n', "é😀"];
const DATES = [
  "2024-02-29",
  "January 8, 1999",
  "08-Jan-99 BC",
  "1/8/1999",
  "19990108",
  "1999.008",
  "J2451187",
  "epoch",
  "-infinity",
];
const TIMES = [
  "04:05:06.789",
  "4:05 PM",
  "040506-08",
  "24:00:00",
  "allballs",
  "04:05:06 PST",
  "2003-04-12 04:05:06 America/New_York",
  "T0405+05:30:15",
];
const TIMESTAMPS = [
  "2024-03-10 02:30:00.123456+05:30",
  "1999-01-08T04:05:06Z",
  "Fri Jan 08 04:05:06 1999 PST",
  "4713-01-01 00:00 BC",
  "294276-12-31 23:59:59",
  "20240310T023000 Europe/Oslo",
  "y2001m02d04 h04mm05s06",
  "2024-06-01 12:00 EST5EDT",
  "J2451187.5 MET DST",
  ...DATES,
];
const NETWORKS = [
  "192.168.1.0/24",
  "10.0.0.1",
  "10/8",
  "::ffff:1.2.3.4/128",
  "2001:db8::/32",
  "1:2:3:4:5:6:7:8",
];
const HARDWARE_ADDRESSES = [
  "08:00:2b:01:02:03",
  "08-00-2b-01-02-03",
  "0800.2b01.0203",
  "08002b:010203",
  "08002b0102030405",
];
const BITS = ["0101", "b1", "x1F", ""];

export const JSON_TEXTS = [
  '{"a": [1, 2.5e3, {"b": null}], "c": "x\\n\\u00e9\\ud83d\\ude00", "d": true}',
  "[[], {}, -0.10, [false]]",
  '"2024-02-29 10:00:00+02"',
  "12",
];

export const JSON_PATHS = [
  '$.a[*] ? (@ > 1 && @.type() == "number" || !(@ < $x))',
  "strict $.**{1 to last}.b",
  'lax $."c" ? (@ like_regex "^x.*" flag "isq" || @ starts with "x")',
  "$.a[0, 1 to last - 1].double().floor().abs() * -2 % 3 / 1.5e0",
  '$.datetime("YYYY-MM-DD HH24:MI:SSTZH").string()',
  "$.keyvalue() ? (exists(@.value[*]) && (@.key == null) is unknown).key.size()",
  "$[*].decimal(6, 2).bigint().integer().number().boolean()",
  '$.timestamp_tz(3) ? (@ > "2020-01-01".date() || @.time(2) < @.time_tz())',
  '"\\x41\\u{1F600}\\b" == 0x1F + 1_000',
];

export const TEXT_QUERIES = [
  "fat & (rat | !cat)",
  "'super man':*AB <-> b <3> c",
  "!!a & 'it''s'",
  '"sad cat" or -dog',
];

/** By the name in pg_type. */
export const TYPE_SAMPLES: ReadonlyMap<string, readonly string[]> = new Map(
  Object.entries({
    bool: ["t", " no ", "OFF", "1"],
    int2: INTEGERS,
    int4: INTEGERS,
    int8: [...INTEGERS, "-9223372036854775808"],
    oid: INTEGERS,
    xid: INTEGERS,
    float4: DECIMALS,
    float8: DECIMALS,
    numeric: DECIMALS,
    text: TEXTS,
    varchar: TEXTS,
    bpchar: TEXTS,
    name: TEXTS,
    char: ["a", "\\101", ""],
    bytea: ["\\xdead BEEF", "a\\\\b\\001", ""],
    bit: BITS,
    varbit: BITS,
    uuid: ["a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "{A0EEBC999C0B4EF8BB6D6BB9BD380A11}"],
    date: DATES,
    time: TIMES,
    timetz: TIMES,
    timestamp: TIMESTAMPS,
    timestamptz: TIMESTAMPS,
    interval: [
      "1 year 2 mons -3 days 04:05:06.7",
      "@ 1.5 weeks 2 millennia ago",
      "1-2 3 4:05",
      "P1Y2M3DT4H5M6.5S",
      "P0001-02-03T04:05:06",
      "P00010203T040506",
      "infinity",
      "5 microseconds 2 decades",
    ],
    inet: NETWORKS,
    cidr: NETWORKS,
    macaddr: HARDWARE_ADDRESSES,
    macaddr8: HARDWARE_ADDRESSES,
    json: JSON_TEXTS,
    jsonb: JSON_TEXTS,
    jsonpath: JSON_PATHS,
    tsvector: ["a:1A,2 fat:3B 'it''s':16383 c\\ d", "cat dog", ""],
    tsquery: TEXT_QUERIES,
    int4range: ["[1,10)", "(,5]", "empty", '["3", 4 ]'],
    int8range: ["[1,9223372036854775806]", "(,)"],
    numrange: ["[1.5,NaN)", "(-Infinity,0]"],
    daterange: ["[2024-01-01,infinity]", "(2024-01-01,2024-01-02)"],
    tstzrange: ['["2024-01-01 00:00+02","2025-01-01")'],
    int4multirange: ["{[1,3), [2,7], empty, (9,)}", "{}"],
    nummultirange: ['{["1.5",2), (2,3]}'],
    _int4: ["{1,2,NULL}", "[0:1][-2:-1]={{1,2},{3,4}}", "{}", "{{{{{{1}}}}}}"],
    _text: ['{a,"b \\"c\\"", d\\,e ,"NULL",null}', '{{""},{x}}'],
    _numeric: ["{1.5,NaN}"],
    _jsonb: ['{"{\\"a\\": 1}",2}'],
    _int4range: ['{"[1,2)",empty}'],
  }),
);
