// The console's page, in the Chromium that is on the PATH or in the variable CHROMIUM.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { chromium } from "playwright-core";
import { errorCodeOf, PASSWORD, startServer } from "../harness/server.js";

const MARKUP = `<img src=x onerror=alert(1)></script>`;
const QUIET = [
  "--disable-gpu",
  "--disable-quic",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

function findChromium() {
  const onPath = process.env.PATH.split(delimiter).flatMap((folder) =>
    ["chromium", "chromium-browser", "google-chrome"].map((name) => join(folder, name)),
  );
  const path = process.env.CHROMIUM ?? onPath.find((candidate) => existsSync(candidate));
  if (!path) throw new Error("this test needs Chromium: put it on the PATH, or name it in CHROMIUM");
  return path;
}

let server;
let admin;
let browser;
let page;
const surprises = [];
beforeAll(async () => {
  server = await startServer({ nodes: 2, flags: ["--console", "0"] });
  admin = await server.connect();
  await admin.query(
    "CREATE TABLE accounts (id int PRIMARY KEY, total int); INSERT INTO accounts SELECT generate_series(1, 100), 0",
  );
  browser = await chromium.launch({ executablePath: findChromium(), args: QUIET });
  page = await browser.newPage();
  page.on("pageerror", (error) => surprises.push(error.message));
  page.on("dialog", (dialog) => surprises.push(dialog.message()));
  page.on(
    "console",
    (message) => message.text().includes("Content Security Policy") && surprises.push(message.text()),
  );
  page.on(
    "request",
    (request) => request.url().startsWith(server.consoleUrl) || surprises.push(request.url()),
  );
  await page.goto(server.consoleUrl);
});
afterAll(async () => {
  await browser?.close();
  await server.stop();
});

const shown = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor();

async function signIn(password) {
  await page.getByLabel("Password").fill(password);
  await page.getByRole("button", { name: "Sign in" }).click();
}

async function explain(sql) {
  await page.getByLabel("Statement to explain").fill(sql);
  await page.getByRole("button", { name: "Explain analyze" }).click();
}

test("a wrong password is explained, and the right one opens the plots, also after a reload", async () => {
  await signIn("wrong");
  await shown("[role=alert]", "password authentication failed");
  await signIn(PASSWORD);
  await shown("#throughput .reading", /^[1-9]\d*statements/);
  await page.reload();
  await shown("#latency .reading", /\d (µs|ms)median/);
  expect(await page.locator("#latency path.main").getAttribute("d")).toMatch(/^M[\d.]+,[\d.]+/);
});

test("shards are drawn on their nodes as they split and move", async () => {
  await admin.query("SELECT spandrel.split('accounts', 50)");
  await shown(".keys span", "50");
  for (const node of [1, 2]) {
    await admin.query("SELECT spandrel.move(shard_id, $1) FROM spandrel.shards WHERE start_key = '50'", [
      node,
    ]);
    await shown(`.shard[title*="on node ${node}"][title*="from 50"]`);
  }
  expect(await page.locator(".shard").count()).toBe(2);
});

test("a lock wait names both sessions, and the waiting query can be cancelled", async () => {
  const waiter = await server.connect();
  await admin.query("BEGIN; UPDATE accounts SET total = 1 WHERE id = 1");
  const waiting = errorCodeOf(waiter.query("UPDATE accounts SET total = 2 WHERE id = 1"));
  await shown(".wait", `Session ${waiter.processID} has waited`);
  await shown(".blocker", `Session ${admin.processID} blocks it`);
  await page.getByRole("button", { name: "Cancel" }).click();
  expect(await waiting).toBe("57014");
  await admin.query("ROLLBACK");
});

test("a plan is drawn as a tree, with its counters", async () => {
  await explain("SELECT total, count(*) FROM accounts GROUP BY total");
  await shown(".tree li:has(> .distributed) li .operator", /Scan accounts.*rows read 100/);
  await explain("SELEC");
  await shown("#plan .error", "syntax error");
});

test("names, keys, queries, plans and errors stay text", async () => {
  await admin.query(`CREATE TABLE "${MARKUP}" (key text PRIMARY KEY)`);
  await admin.query("SELECT spandrel.split($1, $2::text)", [`"${MARKUP}"`, MARKUP]);
  await admin.query(`BEGIN; TABLE "${MARKUP}"`);
  await explain(`TABLE "${MARKUP}"`);
  for (const selector of [".sharded-table h3", ".keys span", "#running code", ".operator"])
    await shown(selector, MARKUP);
  await admin.query("ROLLBACK");
  await explain(`SELECT '${MARKUP}'::int`);
  await shown("#plan .error", MARKUP);
  expect(await page.locator("main img").count()).toBe(0);
});

test("the page and the metrics go on while a node hangs", async () => {
  const {
    rows: [{ pid }],
  } = await admin.query("SELECT pid FROM spandrel.nodes WHERE node_id = 2");
  process.kill(pid, "SIGSTOP");
  try {
    await shown("#shards-note", "Waiting for a node");
    const headers = { authorization: `Basic ${btoa(`postgres:${PASSWORD}`)}` };
    expect(await (await fetch(`${server.consoleUrl}metrics`, { headers })).text()).toContain(
      "spandrel_node_up",
    );
  } finally {
    process.kill(pid, "SIGCONT");
  }
  await shown("#status", "Live");
});

test("signing out leaves nothing on the page, which has loaded nothing from elsewhere and raised no error", async () => {
  await page.getByRole("button", { name: "Sign out" }).click();
  await shown("#sign-in");
  expect(await page.content()).not.toContain("accounts");
  expect(surprises).toEqual([]);
});
