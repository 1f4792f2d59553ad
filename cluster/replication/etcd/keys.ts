// What a cluster keeps in etcd, under /spandrel/<name>/. All but the log's entries is JSON.
//
//     state/layout             the nodes, and which of them hold each group
//     state/node/<id>          what that node last said of itself
//     state/head/<group>       the end of that group's log, and its lease
//     log/<group>/<index>      a piece of an entry
//     place/<layout's id>      this etcd cluster's position among those named
//
// The first two are in the first etcd cluster. A group's head and log are in the one that the layout names.
import { numberKey } from "../../../storage/disk/disk.js";
import type { KeyRange } from "./client.js";

export class Keys {
  readonly #prefix: string;
  readonly layout: string;
  readonly state: KeyRange;

  constructor(readonly cluster: string) {
    this.#prefix = `/spandrel/${cluster}/`;
    this.layout = `${this.#prefix}state/layout`;
    this.state = { start: `${this.#prefix}state/`, end: `${this.#prefix}state0` };
  }

  place(layoutId: string): string {
    return `${this.#prefix}place/${layoutId}`;
  }

  node(id: number): string {
    return `${this.state.start}node/${id}`;
  }

  head(group: number): string {
    return `${this.state.start}head/${group}`;
  }

  piece(group: number, index: number): string {
    return `${this.#prefix}log/${group}/${numberKey(index)}`;
  }

  pieces(group: number, first: number, last: number): KeyRange {
    return { start: this.piece(group, first), end: this.piece(group, last + 1) };
  }

  /** Of a key in `state`. */
  parse(key: string): { kind: string; id: number } {
    const [kind, id] = key.slice(this.state.start.length).split("/");
    return { kind, id: Number(id) };
  }
}
