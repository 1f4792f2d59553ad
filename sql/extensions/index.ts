// A function whose schema is an extension's name is seen in the schema that CREATE EXTENSION installed it in.
import "./citext.js";
import "./fuzzystrmatch.js";
import "./hstore/functions.js";
import "./ltree/functions.js";
import "./pg-trgm.js";
import "./pgcrypto/functions.js";
import "./unaccent.js";
import "./uuid-ossp.js";
