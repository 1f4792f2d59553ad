// From a connection's startup message until its user is known.
import type { DatabaseDefinition, RoleDefinition } from "../../sql/catalog/definitions.js";
import { SqlState } from "../../sql/core/errors.js";
import { currentTimestamp } from "../../sql/datetime/clock.js";
import type { Task } from "../../sql/tasks/task.js";
import { FatalError } from "../errors.js";
import type { Instance } from "../session/instance.js";
import { checkAdmission } from "./admission.js";
import type { Input } from "./input.js";
import { MessageType, type Message } from "./message.js";
import type { Output } from "./output.js";
import * as replies from "./replies.js";
import { mechanismsFor, ScramExchange } from "./scram.js";

const PROTOCOL_3_0 = 3 << 16;
const CANCEL_REQUEST = 80877102;

/** What is known of a connection before its startup message. */
export interface Arrival {
  /** Of the certificate, on a connection with TLS. */
  readonly channelBinding: Buffer | undefined;
  /** It is unencrypted, and comes from where that is not allowed. */
  readonly lacksTls: boolean;
  /** It needs no password. */
  readonly isTrusted: boolean;
  onSignedIn(): void;
}

export interface Login {
  readonly role: RoleDefinition;
  readonly database: DatabaseDefinition;
  readonly settings: readonly (readonly [name: string, value: string])[];
}

/** Undefined if the connection only carried a request to cancel another's statement. */
export function* handshake(
  input: Input,
  output: Output,
  instance: Instance,
  arrival: Arrival,
): Task<Login | undefined> {
  const message = yield* input.receive();
  const version = message.int32();
  if (version === CANCEL_REQUEST) {
    const [processId, secret] = [message.int32(), message.int32()];
    const session = instance.sessions.get(processId);
    if (session?.cancelSecret === secret) session.cancel();
    // A load balancer may have brought it to another node than the session's.
    if (instance.neighbours?.sessions.has(processId))
      instance.neighbours.send({ kind: "cancel", processId, secret });
    return undefined;
  }
  if (arrival.lacksTls) {
    throw new FatalError(
      SqlState.invalidAuthorizationSpecification,
      "this server accepts only TLS from other machines; connect with sslmode=verify-full or sslmode=require",
    );
  }
  const parameters = readStartup(message, version, output);
  input.hasTypes = true;
  const userName = parameters.get("user");
  if (!userName) {
    throw new FatalError(
      SqlState.invalidAuthorizationSpecification,
      "no user name specified in startup packet",
    );
  }
  const role = instance.engine.catalog.find("role", 0, userName);
  if (!arrival.isTrusted) yield* authenticate(input, output, userName, role, arrival.channelBinding);
  if (!role)
    throw new FatalError(SqlState.invalidAuthorizationSpecification, `role "${userName}" does not exist`);
  output.append(replies.AUTHENTICATION_OK);
  const databaseName = parameters.get("database") || userName;
  const database = instance.engine.catalog.find("database", 0, databaseName);
  if (!database)
    throw new FatalError(SqlState.invalidCatalogName, `database "${databaseName}" does not exist`);
  checkAdmission(instance, role, database);
  const settings = [...parameters].filter(([name]) => !["user", "database", "options"].includes(name));
  return { role, database, settings: [...settingsInOptions(parameters.get("options") ?? ""), ...settings] };
}

function readStartup(message: Message, version: number, output: Output): Map<string, string> {
  if (version >>> 16 !== 3) {
    throw new FatalError(
      SqlState.featureNotSupported,
      `unsupported frontend protocol ${version >>> 16}.${version & 0xffff}: server supports 3.0`,
    );
  }
  const parameters = new Map<string, string>();
  const extensions: string[] = [];
  for (let name = message.string(); name !== ""; name = message.string()) {
    const value = message.string();
    if (name.startsWith("_pq_.")) extensions.push(name);
    else parameters.set(name, value);
  }
  message.expectEnd();
  if (version !== PROTOCOL_3_0 || extensions.length > 0) {
    output.append(replies.negotiateProtocolVersion(PROTOCOL_3_0, extensions));
  }
  if (!/^(|false|off|no|0)$/i.test(parameters.get("replication") ?? "")) {
    throw new FatalError(SqlState.featureNotSupported, "replication connections are not supported");
  }
  parameters.delete("replication");
  return parameters;
}

/** Reads `-c name=value` and `--name=value`, where a backslash keeps a space from ending a word. */
function settingsInOptions(options: string): [string, string][] {
  const words = (options.match(/(?:\\.|\S)+/gs) ?? []).map((word) => word.replace(/\\(.)/gs, "$1"));
  const settings: [string, string][] = [];
  for (let index = 0; index < words.length; index++) {
    const word = words[index] === "-c" ? `-c${words[++index] ?? ""}` : words[index];
    const parts = /^-[-c]([^=]+)=(.*)$/s.exec(word);
    if (!parts) {
      throw new FatalError(SqlState.syntaxError, `invalid command-line argument for server process: ${word}`);
    }
    settings.push([parts[1].replaceAll("-", "_"), parts[2]]);
  }
  return settings;
}

function* authenticate(
  input: Input,
  output: Output,
  userName: string,
  role: RoleDefinition | undefined,
  channelBinding: Buffer | undefined,
): Task {
  function* ask(question: Buffer): Task<Message> {
    output.append(question);
    output.sendAll();
    const answer = yield* input.receive();
    if (answer.type === MessageType.password) return answer;
    throw new FatalError(
      SqlState.protocolViolation,
      `expected SASL response, got message type ${answer.type}`,
    );
  }

  const mechanisms = mechanismsFor(channelBinding);
  const first = yield* ask(replies.saslMechanisms(mechanisms));
  const mechanism = first.string();
  if (!mechanisms.includes(mechanism)) {
    throw new FatalError(
      SqlState.protocolViolation,
      "client selected an invalid SASL authentication mechanism",
    );
  }
  const exchange = new ScramExchange(userName, role?.passwordVerifier, {
    mechanism,
    channelBinding,
    firstMessage: first.text(first.int32()),
  });
  const final = yield* ask(replies.saslContinue(exchange.challenge));
  const proof = exchange.verify(final.text(final.length));
  if (!role || proof === undefined || (role.validUntil ?? Infinity) < currentTimestamp()) {
    throw new FatalError(SqlState.invalidPassword, `password authentication failed for user "${userName}"`);
  }
  output.append(replies.saslFinal(proof));
}
