import type { Environment } from "../../sql/core/environment.js";
import type { Session } from "./session.js";

/** For the server's own functions, which declare `needsSession`. */
export const sessionIn = (environment: Environment): Session => environment.session as Session;
