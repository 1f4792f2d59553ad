// A connection's first bytes, which settle whether it is encrypted: a request for TLS, or TLS itself.
//
// Invariant: no byte that arrived unencrypted is read as part of an encrypted connection.
import type { Socket } from "node:net";
import { TLSSocket } from "node:tls";
import type { Credentials } from "./certificate.js";

const SSL_REQUEST = Buffer.from("0000000804d2162f", "hex");
const GSS_REQUEST = Buffer.from("0000000804d21630", "hex");
const REQUEST_BYTES = SSL_REQUEST.length;
/** The first byte of TLS. No startup message is long enough to begin with it. */
const TLS_HANDSHAKE = 0x16;
const ALPN_PROTOCOL = "postgresql";

function isPartOfRequest(bytes: Buffer): boolean {
  return bytes.length < REQUEST_BYTES && bytes.equals(SSL_REQUEST.subarray(0, bytes.length));
}

/** Rejects if the client hangs up first. */
function next<Value>(socket: Socket, event: "data" | "secure"): Promise<Value> {
  return new Promise((resolve, reject) => {
    const onHangUp = (): void => reject(new Error("the client hung up"));
    socket.on("end", onHangUp).on("close", onHangUp);
    socket.once(event, (value: Value) => {
      socket.pause().off("end", onHangUp).off("close", onHangUp);
      resolve(value);
    });
    socket.resume();
  });
}

async function readOpening(socket: Socket): Promise<Buffer> {
  let bytes = await next<Buffer>(socket, "data");
  while (isPartOfRequest(bytes)) bytes = Buffer.concat([bytes, await next<Buffer>(socket, "data")]);
  return bytes;
}

async function startTls(socket: Socket, { context }: Credentials): Promise<TLSSocket> {
  const secure = new TLSSocket(socket, {
    isServer: true,
    secureContext: context,
    ALPNProtocols: [ALPN_PROTOCOL],
  });
  secure.disableRenegotiation();
  secure.on("error", () => secure.destroy());
  await next(secure, "secure");
  return secure;
}

/** A client that begins with TLS must name our protocol, so that one meant for another service is not misread. */
async function startDirectTls(socket: Socket, hello: Buffer, credentials: Credentials): Promise<TLSSocket> {
  socket.unshift(hello);
  const secure = await startTls(socket, credentials);
  if (secure.alpnProtocol !== ALPN_PROTOCOL) throw new Error("the client did not ask for our protocol");
  return secure;
}

/** Gives the paused socket that the startup message comes on. If it rejects, the caller hangs up. */
export async function negotiateEncryption(
  socket: Socket,
  credentials: Credentials | undefined,
): Promise<Socket> {
  const unasked = new Set([SSL_REQUEST, GSS_REQUEST]);
  for (;;) {
    const bytes = await readOpening(socket);
    if (credentials && bytes[0] === TLS_HANDSHAKE) return startDirectTls(socket, bytes, credentials);
    const request = [...unasked].find((known) => known.equals(bytes.subarray(0, REQUEST_BYTES)));
    if (!request) {
      socket.unshift(bytes);
      return socket;
    }
    if (bytes.length > REQUEST_BYTES || socket.readableLength > 0)
      throw new Error("the client did not wait for the answer to its request");
    if (credentials && request === SSL_REQUEST) {
      socket.write("S");
      return startTls(socket, credentials);
    }
    unasked.delete(request);
    socket.write("N");
  }
}
