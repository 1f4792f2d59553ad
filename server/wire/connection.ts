// One client's socket, from its first byte until its session has let go of everything.
//
// Invariant: at most one task runs for a connection. Messages that need no wait are handled within the socket's
// read event, and all their replies go out in one write.
import type { Socket } from "node:net";
import { TLSSocket } from "node:tls";
import { ByteWriter } from "../../exec/copy/byte-writer.js";
import type { SendBytes } from "../../exec/columnar/export.js";
import type { CopyWriter } from "../../exec/copy/writer.js";
import type { Notice } from "../../sql/core/environment.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import { Interrupter, runTask, runTaskAsync } from "../../sql/tasks/scheduler.js";
import type { Task } from "../../sql/tasks/task.js";
import { FatalError, toSqlError } from "../errors.js";
import { MAX_MESSAGE_BYTES, MAX_UNREAD_BYTES } from "../limits.js";
import { logRefusal, logSessionEnd, logSessionStart } from "../monitoring/connections.js";
import type { Instance } from "../session/instance.js";
import type { Rows } from "../session/result.js";
import { Session, type Client } from "../session/session.js";
import { Commands } from "./commands.js";
import { handshake, type Arrival } from "./handshake.js";
import { IdleTimer } from "./idle-timer.js";
import { connectionLost, Input } from "./input.js";
import { MessageType, type Message } from "./message.js";
import { Output } from "./output.js";
import * as replies from "./replies.js";
import { sendCopy, sendCopyFile } from "./rows.js";

/** Then other connections get a turn, however much this one has pipelined. */
const MESSAGES_PER_TURN = 256;
/** How long a client gets to read why it is being disconnected. */
const LINGER_MS = 1000;
const COPY_CHUNK_BYTES = 16_384;

export class Connection implements Client {
  readonly interrupter = new Interrupter();
  readonly address: Client["address"];
  readonly serverAddress: Client["address"];
  /** Resolves when the session has been cleaned up. */
  readonly closed: Promise<void>;
  readonly #socket: Socket;
  readonly #instance: Instance;
  readonly #input: Input;
  readonly #output: Output;
  #session: Session | undefined;
  #commands: Commands | undefined;
  #isBusy = false;
  #isFinished = false;
  #closeReason: FatalError | undefined;
  #lastNoticePosition = -1;
  readonly #idleTimer = new IdleTimer(() => this.#closeForIdling());
  #onClosed!: () => void;

  constructor(socket: Socket, instance: Instance, arrival: Arrival) {
    this.#socket = socket;
    this.#instance = instance;
    this.#input = new Input(socket);
    this.#output = new Output(socket);
    this.address = { host: socket.remoteAddress, port: socket.remotePort };
    this.serverAddress = { host: socket.localAddress, port: socket.localPort };
    this.closed = new Promise((resolve) => (this.#onClosed = resolve));
    socket.on("data", (chunk: Buffer) => this.#onData(chunk));
    socket.on("end", () => this.#onEnd());
    socket.on("close", () => this.close(connectionLost()));
    socket.on("drain", () => this.wake());
    this.#continueAfter(runTaskAsync(this.#signIn(arrival), this.interrupter));
    socket.resume();
  }

  get cipher(): Client["cipher"] {
    return this.#socket instanceof TLSSocket ? this.#socket.getCipher() : undefined;
  }

  *#signIn(arrival: Arrival): Task {
    const login = yield* handshake(this.#input, this.#output, this.#instance, arrival);
    if (!login) throw connectionLost();
    const session = (this.#session = new Session(this.#instance, this, login));
    this.#input.maxMessageBytes = MAX_MESSAGE_BYTES;
    arrival.onSignedIn();
    logSessionStart(session);
    this.#commands = new Commands(session, this.#input, this.#output);
    this.#commands.reportSettings();
    this.#output.append(replies.backendKeyData(session.processId, session.cancelSecret));
    this.#commands.ready();
  }

  #onData(chunk: Buffer): void {
    if (this.#isFinished) return;
    this.#input.push(chunk);
    if (!this.#isBusy) this.#pump();
  }

  /** What a client sent before a Terminate is still run. If it just vanished, nobody wants what is running. */
  #onEnd(): void {
    this.#input.end();
    if (!this.#isBusy) this.#pump();
    else if (!this.#input.saysGoodbye) this.close(connectionLost());
  }

  #pump(): void {
    try {
      const waiting = this.#handleMessages();
      this.#output.flush();
      if (waiting) this.#continueAfter(waiting);
      else this.#limitIdleTime();
    } catch (error) {
      this.#finish(error);
    }
  }

  /** Gives a promise if it has had to stop before the input ran out. */
  #handleMessages(): Promise<void> | undefined {
    for (let count = 0; count < MESSAGES_PER_TURN; count++) {
      if (this.#closeReason) throw this.#closeReason;
      if (this.#output.isBlocked) return runTaskAsync(this.#output.unblocked(), this.interrupter);
      const message = this.#input.next();
      if (message ? message.type === MessageType.terminate : this.#input.ended) throw connectionLost();
      if (!message) {
        this.#commands!.sendNotifications();
        return undefined;
      }
      this.#idleTimer.pause();
      this.#isBusy = true;
      const outcome = runTask(this.#commands!.handle(message), this.interrupter);
      if (outcome) return outcome;
      this.#isBusy = false;
    }
    return new Promise((resolve) => setImmediate(resolve));
  }

  #continueAfter(waiting: Promise<void>): void {
    this.#isBusy = true;
    waiting.then(
      () => {
        this.#isBusy = false;
        this.#pump();
      },
      (error: unknown) => this.#finish(error),
    );
  }

  #limitIdleTime(): void {
    if (!this.#commands!.isReady) return;
    const { settings, block } = this.#session!;
    const { idleTimeoutMs, idleInTransactionTimeoutMs } = settings.current;
    const timeoutMs = block.status === "idle" ? idleTimeoutMs : idleInTransactionTimeoutMs;
    if (timeoutMs > 0) this.#idleTimer.start(timeoutMs);
  }

  #closeForIdling(): void {
    const [code, cause] =
      this.#session!.block.status === "idle"
        ? [SqlState.idleSessionTimeout, "idle-session timeout"]
        : [SqlState.idleInTransactionSessionTimeout, "idle-in-transaction timeout"];
    this.close(new FatalError(code, `terminating connection due to ${cause}`));
  }

  close(reason: FatalError): void {
    if (this.#closeReason || this.#isFinished) return;
    this.#closeReason = reason;
    if (!this.#isBusy) return this.#finish(reason);
    this.interrupter.pending = undefined; // It outranks a cancel that has not been delivered yet.
    this.interrupter.interrupt(reason);
  }

  #finish(cause: unknown): void {
    if (this.#isFinished) return;
    this.#isFinished = this.#isBusy = true;
    this.#idleTimer.close();
    this.interrupter.pending = undefined;
    const { log } = this.#instance;
    const error = toSqlError(cause, log);
    this.#output.abandonMessage();
    if (error.code !== SqlState.connectionFailure)
      this.#output.append(replies.errorResponse("FATAL", error, ""));
    this.#output.sendAll();
    if (this.#session) logSessionEnd(this.#session, error);
    else logRefusal(this.#instance, this, error);
    // The socket ends last: a client that has seen it end may count on its locks and its database being free.
    const cleaning = this.#session ? runTaskAsync(this.#session.close()) : Promise.resolve();
    void cleaning
      .catch((failure: unknown) =>
        log(`could not clean up after a session: ${toSqlError(failure, log).message}`),
      )
      .then(() => {
        this.#output.end();
        const socket = this.#socket.resume();
        setTimeout(() => socket.destroy(), LINGER_MS).unref();
        this.#onClosed();
      });
  }

  notice(notice: Notice): void {
    this.#lastNoticePosition = this.#output.position;
    this.#output.append(replies.noticeResponse(notice, this.#session!.queryText));
    if (!this.#output.isFull) return;
    this.#output.sendAll();
    this.#limitUnreadNotices();
  }

  /** They overtake the output that a retry may yet take back, unless that has notices of its own. */
  sendNotices(notices: readonly Notice[]): void {
    const { queryText } = this.#session!;
    if (this.#output.canRewindTo(this.#lastNoticePosition)) this.#output.release();
    this.#output.sendAhead(Buffer.concat(notices.map((notice) => replies.noticeResponse(notice, queryText))));
    this.#limitUnreadNotices();
  }

  /** Whoever raises a notice cannot wait for the client to read it. */
  #limitUnreadNotices(): void {
    if (this.#socket.writableLength <= MAX_UNREAD_BYTES) return;
    this.close(
      new FatalError(SqlState.programLimitExceeded, "too many notices are waiting for this connection"),
    );
  }

  sendOutput(): void {
    this.#output.sendAll();
  }

  wake(): void {
    if (this.#isBusy || this.#output.isBlocked) return;
    this.#commands!.sendNotifications();
    this.#output.flush();
  }

  startCopyIn(binary: boolean, columnCount: number): void {
    this.#output.append(replies.copyResponse("in", binary, columnCount));
    this.#output.sendAll();
  }

  *receiveCopyData(): Task<Buffer | undefined> {
    for (;;) {
      const message = yield* this.#input.receive();
      switch (message.type) {
        case MessageType.copyData:
          return message.length < COPY_CHUNK_BYTES / 2 ? this.#joinCopyData(message) : message.rest();
        case MessageType.copyDone:
          return undefined;
        case MessageType.copyFail:
          throw new SqlError(SqlState.queryCanceled, `COPY from stdin failed: ${message.string()}`);
        case MessageType.flush:
        case MessageType.sync:
          continue; // Drivers send them after Execute, not knowing that it starts a COPY.
        default:
          throw new FatalError(
            SqlState.protocolViolation,
            `unexpected message type ${message.type} during COPY from stdin`,
          );
      }
    }
  }

  /** libpq sends a message for each row. Those that have arrived are passed on as one chunk. */
  #joinCopyData(first: Message): Buffer {
    const joined = new ByteWriter(first.length);
    let message: Message | undefined = first;
    while (message) {
      message.copyRestTo(joined);
      const goesOn: boolean =
        joined.length < COPY_CHUNK_BYTES && this.#input.nextType === MessageType.copyData;
      message = goesOn ? this.#input.next() : undefined;
    }
    return joined.bytes.subarray(0, joined.length);
  }

  copyOut(writer: CopyWriter, rows: Rows): Task<number> {
    return sendCopy(this.#output, writer, rows);
  }

  copyFileOut(columnCount: number, write: (send: SendBytes) => Task<number>): Task<number> {
    return sendCopyFile(this.#output, columnCount, write);
  }
}
