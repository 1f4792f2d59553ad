// A function whose schema is an extension's name is seen in the schema that CREATE EXTENSION installed it in.
import "./citext.js";
import "./pgcrypto/functions.js";
import "./uuid-ossp.js";
