// One run of a gateway or a node. A crash cannot stop its JavaScript, so it cuts it off instead:
// its timers never fire, its channels close, and its disks never answer.
import type { Runtime, Tuning } from "../../cluster/runtime.js";
import type { Cancel, World } from "./world.js";

export type Ending = "exit" | "crash" | "power loss";

/** The wall clock that all processes share. It starts in 2025, and a test may step it either way. */
export interface WallClock {
  offsetMicros: number;
}

export class SimulatedProcess implements Runtime {
  isAlive = true;
  readonly #cleanUps = new Set<(ending: Ending) => void>();

  constructor(
    readonly world: World,
    readonly name: string,
    private readonly clock: WallClock,
    readonly tuning: Tuning,
    /** The chance that it crashes at any one step. It is asked anew each time. */
    private readonly crashChance: () => number,
  ) {}

  nowMicros(): number {
    return Math.floor(this.world.nowMs * 1000) + this.clock.offsetMicros;
  }

  setTimer(delayMs: number, fire: () => void): Cancel {
    return this.world.after(delayMs, () => this.isAlive && fire());
  }

  onEnd(cleanUp: (ending: Ending) => void): void {
    this.#cleanUps.add(cleanUp);
  }

  /** A point at which it may crash. Gives whether it is still alive. */
  survives(step: string, risk = 1): boolean {
    if (this.isAlive && this.world.random.chance(this.crashChance() * risk)) {
      this.world.count(`crashes ${step}`);
      this.end(this.world.random.chance(0.5) ? "crash" : "power loss");
    }
    return this.isAlive;
  }

  end(ending: Ending): void {
    if (!this.isAlive) return;
    this.isAlive = false;
    this.world.log(() => `${this.name}: ${ending}`);
    for (const cleanUp of this.#cleanUps) cleanUp(ending);
  }
}
