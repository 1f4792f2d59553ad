// LISTEN, UNLISTEN and NOTIFY, and the functions that go with them.
import { scalar, tableFunction } from "../../sql/core/function.js";
import { voidType } from "../../sql/types/pseudo.js";
import { text } from "../../sql/types/text.js";
import { sessionIn } from "../session/session-in.js";
import type { Handler } from "../session/statement.js";

export const listen: Handler = {
  *run({ listener }, { statement }) {
    listener.listen(statement.body("ListenStmt").conditionname!);
    return { tag: "LISTEN" };
  },
};

export const unlisten: Handler = {
  *run({ listener }, { statement }) {
    listener.unlisten(statement.body("UnlistenStmt").conditionname);
    return { tag: "UNLISTEN" };
  },
};

export const notify: Handler = {
  *run({ listener }, { statement }) {
    const { conditionname, payload = "" } = statement.body("NotifyStmt");
    listener.notify(conditionname!, payload);
    return { tag: "NOTIFY" };
  },
};

scalar({
  name: "pg_notify",
  args: [text, text],
  returns: voidType,
  strict: false,
  volatility: "volatile",
  needsSession: true,
  run(channel, payload) {
    sessionIn(this).listener.notify(channel ?? "", payload ?? "");
    return "";
  },
});

tableFunction({
  name: "pg_listening_channels",
  args: [],
  returns: text,
  volatility: "stable",
  needsSession: true,
  run() {
    return [...sessionIn(this).listener.channels];
  },
});
