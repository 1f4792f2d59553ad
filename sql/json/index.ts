import "./building.js";
import "./editing.js";
import "./reading.js";
import "./to-sql.js";
import "./path/functions.js";
