// The files under google/protobuf/ that any .proto may import.

const wrappers = Object.entries({
  Double: "double",
  Float: "float",
  Int64: "int64",
  UInt64: "uint64",
  Int32: "int32",
  UInt32: "uint32",
  Bool: "bool",
  String: "string",
  Bytes: "bytes",
}).map(([name, kind]) => `message ${name}Value { ${kind} value = 1; }`);

const DECLARATIONS = {
  any: ["message Any { string type_url = 1; bytes value = 2; }"],
  duration: ["message Duration { int64 seconds = 1; int32 nanos = 2; }"],
  empty: ["message Empty {}"],
  field_mask: ["message FieldMask { repeated string paths = 1; }"],
  struct: [
    "message Struct { map<string, Value> fields = 1; }",
    "message Value { oneof kind {",
    "  NullValue null_value = 1; double number_value = 2; string string_value = 3;",
    "  bool bool_value = 4; Struct struct_value = 5; ListValue list_value = 6;",
    "} }",
    "enum NullValue { NULL_VALUE = 0; }",
    "message ListValue { repeated Value values = 1; }",
  ],
  timestamp: ["message Timestamp { int64 seconds = 1; int32 nanos = 2; }"],
  wrappers,
};

/** Their text is stored as a bundle's and compared with this, so it must not change. */
export const WELL_KNOWN_FILES: ReadonlyMap<string, string> = new Map(
  Object.entries(DECLARATIONS).map(([name, lines]) => [
    `google/protobuf/${name}.proto`,
    ['syntax = "proto3";', "package google.protobuf;", ...lines].join("\n"),
  ]),
);

/** Imported only in order to declare options, which hold no data. */
export const DESCRIPTOR_FILE = "google/protobuf/descriptor.proto";
