// What a session can ask about its own connection.

import { scalar } from "../../sql/core/function.js";
import { definedTypeNamed, type SqlType } from "../../sql/core/type.js";
import type { Value } from "../../sql/core/value.js";
import { int4 } from "../../sql/types/integer.js";
import { text } from "../../sql/types/text.js";
import { sessionIn } from "./session-in.js";
import type { Session } from "./session.js";

const inet = definedTypeNamed("inet")!;

function property(name: string, returns: SqlType, read: (session: Session) => Value | undefined): void {
  scalar({
    name,
    args: [],
    returns,
    volatility: "stable",
    needsSession: true,
    run() {
      return read(sessionIn(this)) ?? null;
    },
  });
}

property("current_query", text, ({ queryText }) => queryText);

for (const [end, field] of [
  ["client", "address"],
  ["server", "serverAddress"],
] as const) {
  property(`inet_${end}_port`, int4, ({ client }) => client[field]?.port);
  property(`inet_${end}_addr`, inet, (session) => {
    const host = session.client[field]?.host;
    return host && inet.parse(host, session.environment());
  });
}
