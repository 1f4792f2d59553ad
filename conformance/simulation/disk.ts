// A disk that takes time, fills up and loses power. A write first reaches the operating system, where it survives a crash
// but not a power loss, and is then synced if it asked to be. As with LevelDB, opening makes all that is found durable.
import { HEAD_KEY } from "../../storage/checkpoint/manifest.js";
import type { Disk, DiskChange, DiskEntry } from "../../storage/disk/disk.js";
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

  sync(): void {
    this.#unsynced = [];
    if (this.world.random.chance(0.1)) this.#syncedWitness = this.witness;
  }

  /** Keeps some of the oldest writes that were not synced, and perhaps none. */
  losePower(): void {
    const lost = this.#unsynced.splice(this.world.random.int(0, this.#unsynced.length));
    this.world.count("writes lost with the power", lost.length);
    for (const undo of lost.reverse()) void this.write(undo, false);
    this.witness = this.#syncedWitness;
  }
}

/** One process's use of a drive. */
export class MountedDrive implements Disk {
  readonly name: string;
  /** Once the process has gone, whatever of it still runs sees the drive as it was then. */
  #contents: MemoryDisk;
  #isWriting = false;
  #hasFailed = false;

  constructor(
    private readonly drive: Drive,
    private readonly owner: SimulatedProcess,
    private readonly failureChance: () => number,
  ) {
    this.name = drive.name;
    this.#contents = drive;
    if (owner.isAlive) drive.sync();
    owner.onEnd((ending) => {
      this.#contents = new MemoryDisk();
      for (const [key, value] of drive.contents) this.#contents.contents.set(key, value);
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
    const { world } = this.owner;
    if (this.#isWriting || this.#hasFailed)
      world.after(0, () =>
        raise(`${this.name} was written to during or after a write that had not succeeded`),
      );
    this.#isWriting = true;
    const isCheckpoint = changes.some(([key]) => key === HEAD_KEY);
    const [what, risk] = isCheckpoint ? ["a checkpoint", CHECKPOINT_RISK] : ["a write", 1];
    await this.#step(`before ${what}`, risk);
    this.#maybeFail("No space left on device");
    this.drive.receive(changes);
    await this.#step(`before ${what} is synced`, risk);
    this.#maybeFail("Input/output error");
    if (sync) this.drive.sync();
    await this.#step(`after ${what}`, risk);
    if (isCheckpoint) world.count("checkpoints");
    this.#isWriting = false;
  }

  setWitness(position: number): void {
    this.#contents.setWitness(position);
  }

  async reclaim(): Promise<void> {}

  async close(): Promise<void> {}

  async #step(step: string, risk: number): Promise<void> {
    await this.owner.world.sleep(this.owner.world.latency(WRITE_MS));
    if (!this.owner.survives(step, risk)) await never();
  }

  #maybeFail(reason: string): void {
    const { world } = this.owner;
    if (!world.random.chance(this.failureChance())) return;
    this.#hasFailed = true;
    world.count("failed writes");
    world.log(() => `${this.name}: ${reason}`);
    throw new Error(`IO error: ${reason}`);
  }
}

function raise(message: string): never {
  throw new Error(message);
}
