// Which requests the console answers at all, and how it reads them.
//
// Invariant: a page from anywhere else can neither call the console nor read it, even if its author points a name of
// their own at this machine. Nothing is kept in a cookie, which browsers would send to every port of the host.
import type { X509Certificate } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { isIP } from "node:net";
import { json } from "node:stream/consumers";

const MAX_BODY_BYTES = 2 ** 20;

export const SAFETY_HEADERS = new Map([
  [
    "Content-Security-Policy",
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; form-action 'none'; base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
  ],
  ["Cross-Origin-Opener-Policy", "same-origin"],
  ["Cross-Origin-Resource-Policy", "same-origin"],
  ["X-Content-Type-Options", "nosniff"],
  ["Referrer-Policy", "same-origin"],
  ["Cache-Control", "no-store"],
]);

export class HttpError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** An address is always ours: only a name can be pointed here by someone else. */
function isOurName(name: string, host: string, certificate: X509Certificate | undefined): boolean {
  if (name === "localhost" || name === host.toLowerCase() || isIP(name.replace(/^\[(.*)\]$/, "$1")))
    return true;
  return certificate?.checkHost(name) !== undefined;
}

/** `host` is what the server was told to listen on. */
export function refuseStrangers(
  { headers }: IncomingMessage,
  host: string,
  certificate: X509Certificate | undefined,
): void {
  const name = /^(\w[\w.-]*|\[[\da-f:.]+\])(:\d+)?$/.exec(headers.host?.toLowerCase() ?? "")?.[1];
  if (!name || !isOurName(name, host, certificate))
    throw new HttpError(
      403,
      "The console answers only to localhost, an address, --host or a name in its certificate.",
    );
  if (
    headers.origin !== undefined &&
    headers.origin !== `${certificate ? "https" : "http"}://${headers.host}`
  )
    throw new HttpError(403, "The console refuses requests from other origins.");
}

export type Fields = Readonly<Record<string, unknown>>;

/** No other site's form can send this type of content. */
export async function readFields(request: IncomingMessage): Promise<Fields> {
  const { "content-type": type = "", "content-length": length } = request.headers;
  if (!/^application\/json\s*(;|$)/i.test(type)) throw new HttpError(415, "The request must be JSON.");
  if (length === undefined) throw new HttpError(411, "The request must state its length.");
  if (Number(length) > MAX_BODY_BYTES)
    throw new HttpError(413, `A request can have at most ${MAX_BODY_BYTES} bytes.`);
  const fields = await json(request).catch(() => undefined);
  if (typeof fields !== "object" || fields === null)
    throw new HttpError(400, "The request must be a JSON object.");
  return fields as Fields;
}

export function textField(fields: Fields, name: string): string {
  const value = fields[name];
  if (typeof value === "string" && !value.includes("\0")) return value;
  throw new HttpError(400, `The field "${name}" must be text.`);
}

/** What follows the scheme in the Authorization header. */
export function authorization({ headers }: IncomingMessage, scheme: "basic" | "bearer"): string | undefined {
  const [given, value] = headers.authorization?.split(" ") ?? [];
  return given?.toLowerCase() === scheme ? value : undefined;
}
