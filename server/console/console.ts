// The console's web server: the page's files, the calls that the page makes, and the metrics.
import { readFile } from "node:fs/promises";
import http, { type IncomingMessage, type ServerResponse } from "node:http";
import https from "node:https";
import pg from "pg";
import type { Certificate } from "../network/certificate.js";
import type { Exposure } from "../network/exposure.js";
import type { Instance } from "../session/instance.js";
import type { Calls } from "./api.js";
import { explain } from "./explain.js";
import { History } from "./history.js";
import {
  authorization,
  HttpError,
  readFields,
  refuseStrangers,
  SAFETY_HEADERS,
  textField,
  type Fields,
} from "./http.js";
import { METRICS_TYPE, metricsFor } from "./metrics.js";
import { overviewFor } from "./overview.js";
import { connect, Visitors, type DatabaseAddress } from "./visitors.js";

const MAX_SOCKETS = 256;
const TIMEOUTS = { headersTimeout: 10_000, requestTimeout: 30_000, connectionsCheckingInterval: 5000 };
const FILES = new Map([
  ["/", { name: "index.html", type: "text/html; charset=utf-8" }],
  ["/page.js", { name: "page.js", type: "text/javascript; charset=utf-8" }],
  ["/style.css", { name: "style.css", type: "text/css; charset=utf-8" }],
  ["/icon.svg", { name: "icon.svg", type: "image/svg+xml" }],
]);

interface Reply {
  readonly type: string;
  readonly body: string | Buffer;
}

const asJson = (value: object): Reply => ({ type: "application/json", body: JSON.stringify(value) });

function secureServer(certificate: Certificate): http.Server {
  let loaded = certificate.current;
  const server = https.createServer({
    ...TIMEOUTS,
    ...loaded.options,
    handshakeTimeout: TIMEOUTS.headersTimeout,
  });
  return server.prependListener("connection", () => {
    if (loaded !== certificate.current) server.setSecureContext((loaded = certificate.current).options);
  });
}

export class WebConsole {
  /** The caller makes it listen. */
  readonly server: http.Server;
  readonly #instance: Instance;
  readonly #exposure: Exposure;
  readonly #address: DatabaseAddress;
  readonly #visitors: Visitors;
  readonly #history: History;

  constructor(instance: Instance, exposure: Exposure, databasePort: number) {
    this.#instance = instance;
    this.#exposure = exposure;
    this.#address = { host: exposure.localAddress, port: databasePort };
    this.#visitors = new Visitors(this.#address);
    this.#history = new History(instance.monitor);
    this.server = exposure.certificate ? secureServer(exposure.certificate) : http.createServer(TIMEOUTS);
    this.server.maxConnections = MAX_SOCKETS;
    this.server.on("request", (request, response) => void this.#serve(request, response));
    this.server.once("listening", () =>
      this.server.on("error", (error) =>
        instance.log(`the console could not accept a connection: ${error.message}`),
      ),
    );
  }

  close(): void {
    this.#history.stop();
    this.server.close().closeAllConnections();
    this.#visitors.signOutAll();
  }

  async #serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { type, body } = await this.#route(request).catch((error: unknown) => {
      const { status, message } = this.#explainFailure(error);
      response.statusCode = status;
      if (status === 401 && request.method === "GET")
        response.setHeader("WWW-Authenticate", 'Basic realm="Spandrel"');
      // Rather than read the rest of a body that was refused.
      if (!request.complete) response.setHeader("Connection", "close");
      return asJson({ error: message });
    });
    response.setHeaders(SAFETY_HEADERS).setHeader("Content-Type", type).end(body);
  }

  #explainFailure(error: unknown): HttpError {
    if (error instanceof HttpError) return error;
    if (error instanceof pg.DatabaseError)
      return new HttpError(422, [error.message, error.hint].join("\n").trim());
    this.#instance.log(`the console could not answer a request: ${(error as Error).message}`);
    return new HttpError(503, "The console could not answer. The server's log says why.");
  }

  async #route(request: IncomingMessage): Promise<Reply> {
    refuseStrangers(request, this.#exposure.options.host, this.#exposure.certificate?.current.leaf);
    const [path] = request.url!.split("?");
    if (request.method === "POST" && path.startsWith("/api/")) {
      const name = path.slice("/api/".length) as keyof Calls;
      return asJson(await this.#call(name, await readFields(request), request));
    }
    if (request.method !== "GET" && request.method !== "HEAD")
      throw new HttpError(405, "That method is not allowed.");
    if (path === "/metrics") return { type: METRICS_TYPE, body: await this.#metrics(request) };
    const file = FILES.get(path);
    if (!file) throw new HttpError(404, "There is no such page.");
    return { type: file.type, body: await readFile(new URL(`page/${file.name}`, import.meta.url)) };
  }

  async #call(name: keyof Calls, fields: Fields, request: IncomingMessage): Promise<Calls[keyof Calls][1]> {
    if (name === "sign-in")
      return { token: await this.#loggingRefusal(request, this.#visitors.signIn(fields)) };
    const token = authorization(request, "bearer") ?? "";
    const visitor = this.#visitors.expect(token);
    switch (name) {
      case "overview":
        return overviewFor(visitor.watcher, textField(fields, "tableFilter"), this.#history.samples);
      case "explain":
        return explain(visitor, textField(fields, "sql"), fields.analyze === true);
      case "cancel":
        await visitor.watcher.query("SELECT pg_cancel_backend($1)", [fields.pid]);
        return {};
      case "sign-out":
        this.#visitors.signOut(token);
        return {};
      default:
        throw new HttpError(404, "There is no such call.");
    }
  }

  async #metrics(request: IncomingMessage): Promise<string> {
    const given = /^([^:]*):(.*)$/s.exec(
      Buffer.from(authorization(request, "basic") ?? "", "base64").toString(),
    );
    if (!given) throw new HttpError(401, "Give a role and its password by HTTP basic authentication.");
    const credentials = { user: given[1], password: given[2], database: "postgres" };
    const client = await this.#loggingRefusal(request, connect(this.#address, credentials));
    return metricsFor(client, this.#instance.monitor).finally(() => client.end());
  }

  /** The database logs the refusal too, but knows only our own address. */
  #loggingRefusal<Result>({ socket }: IncomingMessage, signingIn: Promise<Result>): Promise<Result> {
    const client = socket.remoteAddress;
    return signingIn.catch((error: unknown) => {
      this.#instance.log("console sign-in refused", { client });
      throw error;
    });
  }
}
