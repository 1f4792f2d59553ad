// PostgreSQL's text for an expression or a query that was written in GoogleSQL. The catalog holds no other, so
// every dialect, a rename and pg_dump all read a definition the same way.
import type { Node } from "@pgsql/types";
import { createRequire } from "node:module";
import { targetNode, selectOf } from "../../../planner/parser/googlesql/nodes.js";

export class Respelling {
  readonly #plain = new Map<unknown, Node>();

  /** For `ResolveContext.respell`. A tree must have been resolved with it before its text is asked for. */
  readonly note = (written: object, plain: Node): void => void this.#plain.set(written, plain);

  query(node: Node): string {
    const { deparseSync } = createRequire(import.meta.url)(
      "pgsql-deparser",
    ) as typeof import("pgsql-deparser");
    const plain: unknown = JSON.parse(JSON.stringify(node, (_key, value: unknown) => this.#respelled(value)));
    return deparseSync(plain as Parameters<typeof deparseSync>[0], { pretty: false });
  }

  expression(node: Node): string {
    return this.query({ SelectStmt: selectOf({ targetList: [targetNode(node)] }) }).slice("SELECT ".length);
  }

  #respelled(value: unknown): unknown {
    if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
    const [fields, ...others] = Object.values(value) as unknown[];
    const plain = others.length === 0 ? this.#plain.get(fields) : undefined;
    return !plain || Object.values(plain)[0] === fields ? value : this.#respelled(plain);
  }
}
