// Importing this module registers every built-in type, cast, operator and function.
import "./types/boolean.js";
import "./types/bytea.js";
import "./types/fixed.js";
import "./types/float.js";
import "./types/integer.js";
import "./types/modifier.js";
import "./types/pseudo.js";
import "./types/text.js";
import "./types/through-text.js";
import "./types/uuid.js";
import "./catalog/enum-functions.js";
import "./functions/index.js";
import "./aggregates/index.js";
import "./arrays/index.js";
import "./datetime/index.js";
import "./regex/functions.js";
import "./formatting/index.js";
