// Finds where a part of a regular expression can end, reading the text once in either direction.
//
// It is a nondeterministic automaton whose sets of states become deterministic states as they are met. A
// back-reference counts as anything that its group could match, so the matcher must check those itself.
import { pushPiece } from "../core/heap.js";
import { isHighSurrogate, isLowSurrogate } from "../types/characters.js";
import { Anchor, tooComplex, type Bounds, type CharacterTest, type RegexNode } from "./tree.js";

const MAX_STEPS = 200_000;

/** Consumes a character that passes `test`, or without one moves on to all of `next` for free. */
interface Step {
  readonly id: number;
  readonly next: Step[];
  readonly test?: CharacterTest;
  readonly assertion?: Readonly<{ bits: number; negated: boolean }>;
}

/** The steps that reading a character led to. */
interface State {
  readonly steps: readonly Step[];
  /** Which assertions hold decides where the free moves lead. Nearly always none does. */
  plain?: Closure;
  byContext?: Map<number, Closure>;
}

interface Closure {
  readonly accepts: boolean;
  /** Whether it accepts, or nothing can follow. */
  readonly decides: boolean;
  readonly consumers: readonly Step[];
  readonly afterAscii: (State | undefined)[];
  afterOther?: Map<number, State>;
}

/** The states of all automata share one budget, counted in pointers, and are all dropped when it runs out. */
const CACHE_BUDGET = 2_000_000;
const cached = new Set<Automaton>();
let cacheWeight = 0;

export class Automaton {
  readonly #entry: Step;
  readonly #accept: Step;
  #stepCount = 0;
  #states = new Map<string, State>();
  #start: State | undefined;

  /** If `floating`, a match may begin anywhere after the scan does. */
  constructor(
    node: RegexNode,
    readonly backward: boolean,
    floating: boolean,
  ) {
    this.#accept = this.#step([]);
    this.#entry = this.#build(node, this.#accept, true);
    if (!floating) return;
    this.#entry = this.#step([this.#entry]);
    this.#entry.next.push(this.#step([this.#entry], () => true));
  }

  #step(next: Step[], test?: CharacterTest, assertion?: Step["assertion"]): Step {
    if (this.#stepCount >= MAX_STEPS) throw tooComplex();
    return { id: this.#stepCount++, next, test, assertion };
  }

  #build(node: RegexNode, next: Step, asserts: boolean): Step {
    switch (node.kind) {
      case "Character":
        return this.#step([next], node.test);
      case "Assertion":
        return this.#step([next], undefined, asserts ? node : undefined);
      case "Group":
        return this.#build(node.body, next, asserts);
      case "Alternatives":
        return this.#step(node.branches.map((branch) => this.#build(branch, next, asserts)));
      case "Sequence": {
        const lastFirst = this.backward ? node.items : node.items.toReversed();
        return lastFirst.reduce(
          (following, item) => this.#build(item, following, asserts),
          this.#step([next]),
        );
      }
      case "Repeat":
        return this.#buildRepeat(node.body, node, next, asserts);
      case "BackReference":
        return this.#buildRepeat(node.group, node, next, false);
    }
  }

  #buildRepeat(body: RegexNode, { min, max }: Bounds, next: Step, asserts: boolean): Step {
    let entry = next;
    let required = min;
    if (max === Infinity) {
      const loop = this.#step([next]);
      const first = this.#build(body, loop, asserts);
      loop.next.push(first);
      entry = required-- > 0 ? first : loop;
    } else
      for (let count = min; count < max; count++)
        entry = this.#step([this.#build(body, entry, asserts), next]);
    while (required-- > 0) entry = this.#build(body, entry, asserts);
    return entry;
  }

  #charge(weight: number): void {
    cached.add(this);
    if ((cacheWeight += weight) <= CACHE_BUDGET) return;
    for (const automaton of cached) {
      automaton.#states = new Map();
      automaton.#start = undefined;
    }
    cached.clear();
    cacheWeight = 0;
  }

  get start(): State {
    if (!this.#start) this.#charge(this.#stepCount);
    return (this.#start ??= this.#stateOf([this.#entry]));
  }

  #stateOf(steps: readonly Step[]): State {
    const key = Uint32Array.from(steps, (step) => step.id)
      .sort()
      .join();
    let state = this.#states.get(key);
    if (!state) this.#states.set(key, (state = { steps, plain: undefined, byContext: undefined }));
    return state;
  }

  close(state: State, context: number): Closure {
    const known = state.byContext?.get(context);
    if (known) return known;
    const reached = new Set(state.steps);
    for (const { test, assertion, next } of reached) {
      if (test || (assertion && ((context & assertion.bits) !== 0) === assertion.negated)) continue;
      for (const following of next) reached.add(following);
    }
    const consumers = [...reached].filter((step) => step.test);
    const afterAscii = new Array<State | undefined>(128).fill(undefined);
    const accepts = reached.has(this.#accept);
    const closure = {
      accepts,
      decides: accepts || consumers.length === 0,
      consumers,
      afterAscii,
      afterOther: undefined,
    };
    this.#charge(reached.size + afterAscii.length);
    if (context === 0) state.plain = closure;
    else (state.byContext ??= new Map()).set(context, closure);
    return closure;
  }

  /** Whether a forward scan from there would get past its first character. */
  mayBeginAt({ text, contexts }: Subject, position: number): boolean {
    const context = contexts ? contexts[position] : edgeContext(text, position);
    const closure = (context === 0 && this.start.plain) || this.close(this.start, context);
    const code = text.codePointAt(position)!;
    return ((code < 128 && closure.afterAscii[code]) || this.move(closure, code)).steps.length > 0;
  }

  move(closure: Closure, code: number): State {
    const known = closure.afterOther?.get(code);
    if (known) return known;
    const targets = new Set(closure.consumers.filter((step) => step.test!(code)).map((step) => step.next[0]));
    const state = this.#stateOf([...targets]);
    this.#charge(targets.size + 4);
    if (code < 128) closure.afterAscii[code] = state;
    else (closure.afterOther ??= new Map()).set(code, state);
    return state;
  }
}

export interface Subject {
  readonly text: string;
  /** The `Anchor` bits at each offset. Left out when only the text's two ends are asked about. */
  readonly contexts: Int32Array | undefined;
  /** Work left, in characters read, until it is time to ask whether to let others run. */
  fuel: number;
}

/** One pass over the subject from `position` to `limit`, which can be stopped and taken up again. */
export class Scan {
  /** The offsets at which the automaton accepted, in the order met. */
  readonly accepted: number[] = [];
  #state: State;

  constructor(
    readonly automaton: Automaton,
    readonly subject: Subject,
    private position: number,
    readonly limit: number,
    readonly wanted: "all" | "first" | "last",
  ) {
    this.#state = automaton.start;
  }

  /** False if it ran out of fuel first. */
  advance(): boolean {
    const { automaton, subject, limit, wanted, accepted } = this;
    const { text, contexts } = subject;
    let { position } = this;
    let state = this.#state;
    let fuel = subject.fuel - 16;
    const step = automaton.backward ? -1 : 1;
    const behind = automaton.backward ? 1 : 0;
    for (; fuel > 0; fuel--) {
      if (!contexts && position > 0 && position < text.length) {
        // Most characters are ASCII, lead to a state that has been met, and decide nothing.
        const start = position;
        const stop = position + step * Math.max(0, Math.min((limit - position) * step, fuel - 1));
        for (; position !== stop; position += step) {
          const { plain } = state;
          if (plain === undefined || plain.decides) break;
          const code = text.charCodeAt(position - behind);
          const next = code < 128 ? plain.afterAscii[code] : undefined;
          if (next === undefined) break;
          state = next;
        }
        fuel -= (position - start) * step;
      }
      const context = contexts ? contexts[position] : edgeContext(text, position);
      const closure = (context === 0 && state.plain) || automaton.close(state, context);
      if (closure.accepts) {
        if (wanted === "all") pushPiece(accepted, position);
        else accepted[0] = position;
      }
      if (position === limit || closure.consumers.length === 0 || (closure.accepts && wanted === "first"))
        break;
      let code = text.charCodeAt(automaton.backward ? --position : position++);
      const next = code < 128 ? closure.afterAscii[code] : undefined;
      if (!next) {
        if (isHighSurrogate(code)) code = text.codePointAt(position++ - 1)!;
        else if (isLowSurrogate(code)) code = text.codePointAt(--position)!;
        fuel -= closure.consumers.length * 8;
      }
      state = next ?? automaton.move(closure, code);
    }
    this.position = position;
    this.#state = state;
    subject.fuel = fuel;
    return fuel > 0;
  }
}

export function edgeContext(text: string, position: number): number {
  return (position === 0 ? Anchor.textStart : 0) | (position === text.length ? Anchor.textEnd : 0);
}
