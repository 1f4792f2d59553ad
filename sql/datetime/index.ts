// Importing this declares the date and time types with their casts, operators and functions.
import "./casts.js";
import "./extract.js";
import "./functions.js";
import "./operators.js";
import "./truncate.js";
import "./zone-tables.js";
