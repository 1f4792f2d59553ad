// The limits that docs/running.md states. Past one, the client gets a quick refusal that names it.

const MB = 2 ** 20;

export const MAX_CONNECTIONS = 1000;
/** For superusers, so that one can always get in to end other sessions. */
export const RESERVED_CONNECTIONS = 3;
/** For every message before the client has signed in. */
export const MAX_STARTUP_MESSAGE_BYTES = 10_000;
export const MAX_MESSAGE_BYTES = 256 * MB;
/** How much of a result that must be kept stays in memory. The rest goes to a temporary file. */
export const SPOOL_MEMORY_BYTES = 16 * MB;
export const MAX_NOTIFICATION_BYTES = 7999;
/** A client that falls this far behind on notices or on notifications is disconnected. */
export const MAX_UNREAD_BYTES = 64 * MB;
