// Importing this declares the system's types, functions and tables.
import "../../sql/library.js";
import "./functions/advisory-locks.js";
import "./functions/input-checks.js";
import "./functions/objects.js";
import "./functions/privileges.js";
import "./functions/sequences.js";
import "./functions/session.js";
import "./functions/sizes.js";
import "./tables/comments.js";
import "./tables/operators.js";
import "./tables/relations.js";
import "./tables/server.js";
import "./tables/types.js";
import "./tables/unsupported-features.js";
