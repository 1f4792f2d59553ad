// A disk that takes time, fills up and loses power. A write first reaches the operating system, where it survives a crash
// but not a power loss, and is then synced if it asked to be. As with LevelDB, opening makes all that is found durable.
import { HEAD_KEY } from "../../storage/checkpoint/manifest.js";
import type { Disk, DiskChange, DiskEntry, LogDevice, LogEntry } from "../../storage/disk/disk.js";
import { MemoryDisk } from "../../storage/disk/memory-disk.js";
import type { SimulatedProcess } from "./process.js";
import type { World } from "./world.js";

const WRITE_MS = 0.3;
/** Checkpoints are rare, so each is a likelier place to crash. */
const CHECKPOINT_RISK = 20;

const never = <T>(): Promise<T> => new Promise(() => {});

/** What a machine's disk holds, from one process to the next. */
export class Drive extends MemoryDisk {
  /** For each write since the last sync, what undoes it. */
  #unsynced: DiskChange[][] = [];
  #unsyncedLogPosition: number | undefined;
  #syncedWitness = 0;

  constructor(
    private readonly world: World,
    name: string,
  ) {
    super(name);
  }

  receive(changes: readonly DiskChange[]): void {
    this.#unsynced.push(changes.map(([key]) => [key, this.get(key)]));
    void this.write(changes, false);
  }

  receiveLogEntry(position: number, records: Buffer): void {
    this.#unsyncedLogPosition = position;
    void this.log.append(position, records);
  }

  sync(): void {
    this.#unsynced = [];
  }

  syncLog(): void {
    this.#unsyncedLogPosition = undefined;
    if (this.world.random.chance(0.1)) this.#syncedWitness = this.witness;
  }

  /** Keeps some of the oldest writes that were not synced, and perhaps none. */
  losePower(): void {
    const lost = this.#unsynced.splice(this.world.random.int(0, this.#unsynced.length));
    this.world.count("writes lost with the power", lost.length);
    for (const undo of lost.reverse()) void this.write(undo, false);
    if (this.#unsyncedLogPosition !== undefined && this.world.random.chance(0.5)) {
      this.world.count("writes lost with the power");
      this.log.contents.delete(this.#unsyncedLogPosition);
    }
    this.#unsyncedLogPosition = undefined;
    this.witness = this.#syncedWitness;
  }
}

interface Write {
  /** The two take their writes independently, each one at a time. */
  readonly lane: "map" | "log";
  readonly what: string;
  readonly risk: number;
  readonly receive: () => void;
  readonly sync: () => void;
}

/** One process's use of a drive. */
export class MountedDrive implements Disk {
  readonly name: string;
  /** Once the process has gone, whatever of it still runs sees the drive as it was then. */
  #contents: MemoryDisk;
  /** A write that fails keeps its lane for ever. */
  readonly #busyLanes = new Set<Write["lane"]>();
  readonly log: LogDevice = {
    entries: () => this.#logEntries(),
    append: (position, records) =>
      this.#perform({
        lane: "log",
        what: "a log entry",
        risk: 1,
        receive: () => this.drive.receiveLogEntry(position, records),
        sync: () => this.drive.syncLog(),
      }),
    trim: (position) => this.#contents.log.trim(position),
  };

  constructor(
    private readonly drive: Drive,
    private readonly owner: SimulatedProcess,
    private readonly failureChance: () => number,
  ) {
    this.name = drive.name;
    this.#contents = drive;
    if (owner.isAlive) {
      drive.sync();
      drive.syncLog();
    }
    owner.onEnd((ending) => {
      this.#contents = drive.copy();
      if (ending === "power loss") drive.losePower();
    });
  }

  get witness(): number {
    return this.#contents.witness;
  }

  get(key: string): Buffer | undefined {
    return this.#contents.get(key);
  }

  async *entries(start: string, end: string): AsyncIterable<readonly DiskEntry[]> {
    await this.#step("while recovering", 1);
    yield* this.#contents.entries(start, end);
  }

  async write(changes: readonly DiskChange[], sync: boolean): Promise<void> {
    const isCheckpoint = changes.some(([key]) => key === HEAD_KEY);
    await this.#perform({
      lane: "map",
      what: isCheckpoint ? "a checkpoint" : "a write",
      risk: isCheckpoint ? CHECKPOINT_RISK : 1,
      receive: () => this.drive.receive(changes),
      sync: () => sync && this.drive.sync(),
    });
    if (isCheckpoint) this.owner.world.count("checkpoints");
  }

  setWitness(position: number): void {
    this.#contents.setWitness(position);
  }

  async reclaim(): Promise<void> {}

  async close(): Promise<void> {}

  async *#logEntries(): AsyncIterable<readonly LogEntry[]> {
    await this.#step("while recovering", 1);
    yield* this.#contents.log.entries();
  }

  async #perform({ lane, what, risk, receive, sync }: Write): Promise<void> {
    if (this.#busyLanes.has(lane))
      this.owner.world.after(0, () =>
        raise(`${this.name} was written to during or after a write that had not succeeded`),
      );
    this.#busyLanes.add(lane);
    await this.#step(`before ${what}`, risk);
    this.#maybeFail("No space left on device");
    receive();
    await this.#step(`before ${what} is synced`, risk);
    this.#maybeFail("Input/output error");
    sync();
    await this.#step(`after ${what}`, risk);
    this.#busyLanes.delete(lane);
  }

  async #step(step: string, risk: number): Promise<void> {
    await this.owner.world.sleep(this.owner.world.latency(WRITE_MS));
    if (!this.owner.survives(step, risk)) await never();
  }

  #maybeFail(reason: string): void {
    const { world } = this.owner;
    if (!world.random.chance(this.failureChance())) return;
    world.count("failed writes");
    world.log(() => `${this.name}: ${reason}`);
    throw new Error(`IO error: ${reason}`);
  }
}

function raise(message: string): never {
  throw new Error(message);
}
