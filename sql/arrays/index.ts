// Importing this declares the functions and operators of arrays and records.
import "./element-functions.js";
import "./record-functions.js";
import "./shape-functions.js";
import "./syntax.js";
