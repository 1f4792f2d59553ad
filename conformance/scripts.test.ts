// Runs every script under scripts/, each in a database of its own, on one process and on two nodes.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "@jest/globals";
import { DatabaseServer } from "./harness/databases.js";
import { startServer } from "./harness/server.js";
import { playScript, scriptNames, SCRIPTS_FOLDER } from "./runner/scripts.js";

function testScripts(urlOf) {
  test.each(scriptNames())("%s", async (name) => {
    const { written, actual } = await playScript(await DatabaseServer.at(await urlOf()), name);
    if (process.env.REWRITE) writeFileSync(join(SCRIPTS_FOLDER, name), actual);
    else expect(actual).toBe(written);
  });
}

function onSpandrel(options) {
  let starting;
  afterAll(async () => (await starting)?.stop());
  testScripts(async () => (await (starting ??= startServer(options))).url);
}

if (process.env.ORACLE) describe("postgres", () => testScripts(() => process.env.ORACLE));
else {
  describe("process", () => onSpandrel({}));
  describe("nodes", () => onSpandrel({ nodes: 2 }));
}
