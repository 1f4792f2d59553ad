// What a node says of itself in etcd, once a second.

export type ReplicaRole = "leader" | "follower" | "catching up" | "rebuilding";

export interface ReplicaStatus {
  readonly group: number;
  readonly role: ReplicaRole;
  /** The log's position that it has applied, and the one that its own disk would bring it back to. */
  readonly applied: number;
  readonly saved: number;
  readonly safeTime: number;
  /** It has met damage, and is to be replaced by a copy of another. */
  readonly isDamaged: boolean;
  /** Why it could not be opened or rebuilt, the last time that it tried. */
  readonly trouble?: string;
}

export interface NodeStatus {
  /** A `stopped` one runs, and has taken itself out of service for the reason in `trouble`. */
  readonly state: "starting" | "up" | "stopped" | "down";
  readonly trouble?: string;
  readonly pid: number;
  /** Unique to this run of its process. */
  readonly owner: string;
  readonly restarts: number;
  /** Where other nodes reach it, and where clients do. */
  readonly address: string;
  readonly clientAddress?: string;
  readonly directory: string;
  readonly replicas: readonly ReplicaStatus[];
}

/** Whether it could lead its group now. */
export const isSound = (replica: ReplicaStatus | undefined): boolean =>
  (replica?.role === "follower" || replica?.role === "leader") && !replica.isDamaged;
