// The second step of the build. Node takes longer to load the server's hundreds of modules than to do all else at a
// start, so each program that tsc has compiled is joined into one file. They go side by side, because a program
// starts another by a path relative to its own file.
import { isAbsolute } from "node:path";

const PROGRAMS = {
  "dist/server/index.js": "dist/server/index.js",
  "dist/cluster/nodes/node-main.js": "dist/server/node-main.js",
  "dist/exec/parallel/worker.js": "dist/server/worker.js",
};

export default Object.entries(PROGRAMS).map(([input, file]) => ({
  input,
  platform: "node",
  external: (id, importer) => importer !== undefined && !id.startsWith(".") && !isAbsolute(id),
  // Modules register types and functions as they load, whether or not anything imports their names.
  treeshake: false,
  output: { file, format: "esm" },
}));
