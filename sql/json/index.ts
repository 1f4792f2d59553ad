import "./building.js";
import "./containment.js";
import "./editing.js";
import "./reading.js";
import "./to-sql.js";
import "./path/functions.js";
import "./standard/constructors.js";
import "./standard/queries.js";
