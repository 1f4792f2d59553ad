// How much an operator may hold before it spills, and where to.
import { MAX_HELD_BYTES } from "../heap.js";
import type { Run } from "../run.js";
import { sessionOf } from "../session.js";

export interface Workspace {
  readonly directory: string;
  readonly operatorBytes: number;
}

/** An operator briefly needs a few times what it holds, and the block cache has half of the memory. */
const OPERATOR_SHARE = 1 / 16;

export function workspaceIn(directory: string, memoryBytes: number): Workspace {
  return { directory, operatorBytes: Math.min(memoryBytes * OPERATOR_SHARE, MAX_HELD_BYTES / 4) };
}

/** A node process has none and needs none: it runs a fragment a bounded chunk at a time. */
const UNBOUNDED: Workspace = { directory: "", operatorBytes: Infinity };

export function workspaceOf({ environment }: Run): Workspace {
  return environment.session ? sessionOf(environment).workspace : UNBOUNDED;
}
