import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { buffer } from "node:stream/consumers";
import { setImmediate as nextTurn } from "node:timers/promises";
import { Courier, Sender } from "./courier.js";

const courier = new Courier(new URL("../../dist/server/courier-thread.js", import.meta.url), () => true);
const MAX_TURNS = 3000;
const server = createServer();

beforeAll(() => once(server.listen(0, "127.0.0.1"), "listening"));
afterAll(() => server.close());

async function openLine(name) {
  const client = connect(server.address().port, "127.0.0.1");
  const [socket] = await once(server, "connection");
  return { name, client, sender: new Sender(socket, courier), sent: [] };
}

function send({ name, sender, sent }, length) {
  const bytes = Buffer.alloc(length, `${name}:${sent.length} `);
  sent.push(bytes);
  sender.write(bytes, length);
}

/** The courier comes only to a thread that is busy with several sockets. */
async function writeUntil(lines, length, isEnough) {
  for (let turn = 0; !isEnough(); turn++) {
    expect(turn).toBeLessThan(MAX_TURNS);
    for (let round = 0; round < 100; round++) for (const line of lines) send(line, length + (round % 7));
    await nextTurn();
  }
}

async function expectAllToArrive({ client, sender, sent }) {
  sender.settle();
  sender.socket.end();
  expect((await buffer(client)).equals(Buffer.concat(sent))).toBe(true);
}

test("replies arrive whole and in order, also when sockets fill up", async () => {
  const lines = [await openLine("a"), await openLine("b"), await openLine("c")];
  await writeUntil(lines, 8, () => courier.posted > 1000);
  await writeUntil(lines, 2000, () => lines.every(({ sender }) => sender.socket.writableLength > 0));
  for (const line of lines) await expectAllToArrive(line);
});

test("a reply to a socket that is closed does not reach the next owner of its descriptor", async () => {
  const lasting = await openLine("lasting");
  const postedBefore = courier.posted;
  for (let count = 0; courier.posted < postedBefore + 300; count++) {
    expect(count).toBeLessThan(MAX_TURNS);
    const line = await openLine(count);
    for (let round = 0; round < 100; round++) for (const each of [lasting, line]) send(each, 8);
    line.sender.socket.destroy();
    expect(String(await buffer(line.client))).toBe(String(Buffer.concat(line.sent)));
  }
  await expectAllToArrive(lasting);
});
