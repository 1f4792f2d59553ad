import "./collecting.js";
import "./general.js";
import "./ordered-sets.js";
import "./statistics.js";
import "./sums.js";
import "./windows.js";
