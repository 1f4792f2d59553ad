import { once } from "node:events";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { connect as connectTls } from "node:tls";
import { afterAll, beforeAll, describe, expect, test } from "@jest/globals";
import { serialize } from "pg-protocol";
import { Exposure } from "../../server/network/exposure.js";
import { makeCertificate } from "../harness/certificate.js";
import { frame, int32, RawClient } from "../harness/raw-client.js";
import { Command, errorCodeOf, rowsOf, startServer } from "../harness/server.js";

const root = fs.mkdtempSync(join(tmpdir(), "spandrel-tls-"));
const TLS_STATE = "SELECT ssl, version FROM pg_stat_ssl WHERE pid = pg_backend_pid()";
let certificate;
let server;
beforeAll(async () => {
  certificate = await makeCertificate(root);
  server = await startServer({ flags: certificate.flags });
});
afterAll(async () => {
  await server.stop();
  fs.rmSync(root, { recursive: true });
});

async function directTls(ALPNProtocols) {
  const socket = connectTls({ host: "127.0.0.1", port: server.port, ca: certificate.ca, ALPNProtocols });
  await once(socket, "secureConnect");
  return new RawClient(socket);
}

test.each([false, true])(
  "a client verifies the server and moves data over TLS (channel binding: %s)",
  async (binds) => {
    const client = await server.connect({ ssl: { ca: certificate.ca }, enableChannelBinding: binds });
    expect(await rowsOf(client, TLS_STATE)).toEqual([[true, "TLSv1.3"]]);
    expect(await rowsOf(client, "SHOW ssl")).toEqual([["on"]]);
    const long = "é".repeat(300_000);
    const rows = await rowsOf(client, "SELECT $1 || n FROM generate_series(1, 20) n", [long]);
    expect(rows.every(([text], index) => text === long + (index + 1))).toBe(true);
    expect(rows).toHaveLength(20);
  },
);

test("a client on this machine may do without", async () => {
  expect(await rowsOf(await server.connect(), TLS_STATE)).toEqual([[false, null]]);
});

test("a client may begin with TLS, if it names the protocol", async () => {
  const startup = serialize.startup({ user: "postgres" });
  expect(await (await directTls(["postgresql"])).send(startup).until("auth")).toEqual(["authenticationSASL"]);
  expect(await (await directTls(undefined)).send(startup).until("auth")).toEqual(["closed"]);
});

test("a sign-in whose offer of channel binding was removed is refused", async () => {
  const first = Buffer.from("y,,n=,r=nonce");
  const raw = await directTls(["postgresql"]);
  raw.send(serialize.startup({ user: "postgres" }), frame("p", "SCRAM-SHA-256", int32(first.length), first));
  expect(await raw.until("closed")).toEqual(["authenticationSASL", "error 28000", "closed"]);
});

test("bytes sent in the clear behind a request for TLS end the connection", async () => {
  const raw = await RawClient.open(server);
  raw.send(serialize.requestSsl(), serialize.startup({ user: "postgres" }));
  expect(await raw.until("closed")).toEqual(["closed"]);
});

test("SIGHUP takes a renewed certificate, and keeps the old one if the new is unusable", async () => {
  const early = await server.connect({ ssl: { ca: certificate.ca } });
  fs.writeFileSync(certificate.keyPath, "half written");
  await server.signal("SIGHUP", "keeping the certificate in use");
  await server.connect({ ssl: { ca: certificate.ca } });
  certificate = await makeCertificate(root);
  await server.signal("SIGHUP", "reloaded the TLS certificate");
  await server.connect({ ssl: { ca: certificate.ca } });
  expect(await rowsOf(early, "SELECT 1")).toEqual([[1]]);
});

describe("nothing listens", () => {
  async function refusal(flags, variables = {}) {
    const data = join(root, "unused");
    const command = new Command(["start", "--port", "0", "--data", data, ...flags], variables);
    expect([await command.exitCode, command.stdout, fs.existsSync(data)]).toEqual([1, "", false]);
    return command.stderr;
  }

  // An address kept for documentation, which no machine has: even without the refusal, it could not be bound.
  const ELSEWHERE = "192.0.2.1";

  test("beyond loopback without TLS", async () => {
    expect(await refusal(["--host", ELSEWHERE], { SPANDREL_ALLOW_PLAINTEXT: "false" })).toContain(
      "needs TLS",
    );
  });

  test("beyond loopback with --trust, even with TLS", async () => {
    expect(await refusal(["--host", ELSEWHERE, "--trust", ...certificate.flags])).toContain(
      "--trust lets anyone in",
    );
  });

  test("with a key that every user can read", async () => {
    fs.chmodSync(certificate.keyPath, 0o644);
    expect(await refusal(certificate.flags)).toContain("run chmod 600");
    fs.chmodSync(certificate.keyPath, 0o600);
  });
});

describe("the rules, without listening", () => {
  const check = (host, options = {}) =>
    Exposure.check({ host, allowPlaintext: false, trust: false, ...options });

  test.each(["0.0.0.0", "::", "::ffff:10.0.0.1"])("%s is beyond loopback", async (host) => {
    await expect(check(host)).rejects.toThrow("needs TLS");
    await expect(check(host, { allowPlaintext: true, trust: true })).rejects.toThrow("--trust");
  });

  test.each(["localhost", "127.3.2.1", "::1", "::ffff:127.0.0.1"])("%s is loopback", async (host) => {
    expect((await check(host, { trust: true })).isLoopback).toBe(true);
  });

  test("TLS is required of other machines, unless the operator has opted out", async () => {
    const tls = { cert: certificate.flags[1], key: certificate.keyPath };
    const requires = (exposure) =>
      ["10.0.0.2", "10.0.0.1", "::ffff:127.0.0.1"].map((remoteAddress) =>
        exposure.requiresTls({ remoteAddress, localAddress: "10.0.0.1" }),
      );
    expect(requires(await check("0.0.0.0", { tls }))).toEqual([true, false, false]);
    expect(requires(await check("0.0.0.0", { tls, allowPlaintext: true }))).toEqual([false, false, false]);
  });
});

test("--trust asks for no password, but still for a role that may sign in; files and sockets stay private", async () => {
  await server.restart("SIGTERM", { nodes: 1, flags: ["--trust"] });
  await (await server.connect({ password: "anything" })).query("CREATE ROLE no_login");
  for (const user of ["no_login", "nobody"])
    expect(await errorCodeOf(server.connect({ user }))).toBe("28000");
  const entries = ["", ...fs.readdirSync(server.dataDirectory, { recursive: true })];
  const modeOf = (entry) =>
    fs.statSync(join(server.dataDirectory, entry), { throwIfNoEntry: false })?.mode ?? 0;
  expect(entries).toContain("sockets/node-1.sock");
  expect(entries.filter((entry) => modeOf(entry) & 0o077)).toEqual([]);
});
