// A group at the other end of a channel.
import type { Leader } from "../calls/router.js";
import type { GroupService } from "../group/protocol.js";
import type { Channel } from "./channel.js";
import { RemoteService, type MethodTable } from "./remote-service.js";

const METHODS: MethodTable<GroupService> = {
  start: true,
  updateShardMap: true,
  collectGarbage: true,
  runChunk: true,
  lookUp: true,
  lookUpAndLock: true,
  writeUnanswered: "unanswered",
  confirm: true,
  write: true,
  flush: true,
  lock: true,
  undo: true,
  validate: true,
  reserve: true,
  commit: true,
  prepare: true,
  finish: true,
  unlock: true,
  outcome: true,
  waits: true,
  breakDeadlock: true,
  summaries: true,
  counters: true,
  sizes: true,
  middle: true,
  cuts: true,
  changedRanges: true,
  exportRows: true,
  exportHistory: true,
  exportChanges: true,
  verify: true,
  beginImport: true,
  importChunk: true,
  copyRange: true,
  removeRange: true,
};

export class RemoteGroup extends RemoteService<GroupService> implements Leader {
  readonly local = undefined;

  constructor(group: number, channel: Channel, onLongWait?: () => void) {
    super(`group ${group}`, METHODS, channel, onLongWait);
  }
}
