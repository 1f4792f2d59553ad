import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "@jest/globals";
import { PROJECT_ROOT } from "../harness/server.js";

const node = (...args) =>
  promisify(execFile)(process.execPath, args, {
    cwd: PROJECT_ROOT,
    env: { ...process.env, DATABASE_URL: "" },
  });

test("the box office sells no seat twice", async () => {
  const { stdout } = await node("examples/box-office/main.js");
  const [, sold, buyers, refused] = /^Sold (\d+) seats to (\d+) buyers for [\d.]+, and turned (\d+) away\.$/m
    .exec(stdout)
    .map(Number);
  // The last two seats stay unsold if two buyers each hold one of them at the same moment.
  expect(sold).toBeGreaterThanOrEqual(90);
  expect([sold, buyers + refused]).toEqual([2 * buyers, 60]);
});

test("the jest set-up gives each test its own database", async () => {
  const jest = [
    "--experimental-vm-modules",
    "node_modules/jest/bin/jest.js",
    "--config",
    "examples/jest/jest.config.js",
  ];
  expect(JSON.parse((await node(...jest, "--json")).stdout)).toMatchObject({
    numPassedTests: 3,
    numFailedTests: 0,
  });
});
