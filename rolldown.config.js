// The second step of the build. Node takes longer to load the server's hundreds of modules than to do all else at a
// start, so each program that tsc has compiled is joined into one file. They go side by side, because a program
// starts another by a path relative to its own file.
import { readFileSync } from "node:fs";
import { isAbsolute } from "node:path";
import { Visitor } from "rolldown/utils";

const PROGRAMS = {
  "dist/server/index.js": "dist/server/index.js",
  "dist/cluster/nodes/node-main.js": "dist/server/node-main.js",
  "dist/cluster/replication/local/replica-main.js": "dist/server/replica-main.js",
  "dist/exec/parallel/worker.js": "dist/server/worker.js",
  "dist/server/network/courier-thread.js": "dist/server/courier-thread.js",
  "dist/server/large/parser-thread.js": "dist/server/parser-thread.js",
};

const PAGE = "server/console/page";
const PAGE_FILES = ["index.html", "style.css", "icon.svg"];

const isPackage = (id) => !id.startsWith(".") && !isAbsolute(id);
/** Left out of the bundle, so that its libraries load only when it is asked for. */
const isConsole = (id) => id === "./console/console.js";

const consolePage = {
  input: `${PAGE}/main.ts`,
  output: { file: `dist/${PAGE}/page.js`, format: "esm" },
  plugins: [
    {
      name: "page-files",
      generateBundle() {
        for (const fileName of PAGE_FILES)
          this.emitFile({ type: "asset", fileName, source: readFileSync(`${PAGE}/${fileName}`) });
      },
    },
  ],
};

/**
 * In Node 20, `{ ...node, more }` gives an object with a hidden class of its own whenever `more` is new to it. That
 * takes seven times as long as a copy, and each place that reads the object misses its inline cache. An object that
 * does not begin with the clone of another shares its class, so one that would is made to begin with nothing.
 */
const sharedShapes = {
  name: "shared-shapes",
  renderChunk(code) {
    const cuts = [0];
    const ObjectExpression = ({ properties }) => {
      if (properties.length > 1 && properties[0].type === "SpreadElement") cuts.push(properties[0].start);
    };
    new Visitor({ ObjectExpression }).visit(this.parse(code));
    return cuts.map((start, index) => code.slice(start, cuts[index + 1])).join("...null, ");
  },
};

const programs = Object.entries(PROGRAMS).map(([input, file]) => ({
  input,
  platform: "node",
  external: (id, importer) => importer !== undefined && (isPackage(id) || isConsole(id)),
  // Modules register types and functions as they load, whether or not anything imports their names.
  treeshake: false,
  plugins: [sharedShapes],
  // Even the least minifying would undo `sharedShapes`.
  output: { file, format: "esm", minify: false },
}));

export default [...programs, consolePage];
