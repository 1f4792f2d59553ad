// What the catalog holds about who may do what.

/** PostgreSQL's letter for each privilege, in the order in which it prints them. */
export const PRIVILEGE_LETTERS = {
  insert: "a",
  select: "r",
  update: "w",
  delete: "d",
  truncate: "D",
  references: "x",
  trigger: "t",
  execute: "X",
  usage: "U",
  create: "C",
  temporary: "T",
  connect: "c",
  maintain: "m",
} as const;

export type Privilege = keyof typeof PRIVILEGE_LETTERS;

/** The grantee that stands for every role. */
export const PUBLIC = 0;

/** One privilege. An object's list of them is its ACL; an object without one has `defaultAcl`. */
export interface Grant {
  readonly grantee: number;
  readonly grantor: number;
  readonly privilege: Privilege;
  /** WITH GRANT OPTION. */
  readonly grantable: boolean;
  /** Absent for the whole object. */
  readonly columnId?: number;
}

export type Acl = readonly Grant[];

/** The kinds of object that have privileges. Views count as tables, and procedures as functions. */
export type AclKind = "table" | "sequence" | "function" | "type" | "schema" | "database" | "server";

export const COLUMN_PRIVILEGES: readonly Privilege[] = ["insert", "select", "update", "references"];

export const PRIVILEGES_OF: Readonly<Record<AclKind, readonly Privilege[]>> = {
  table: [...COLUMN_PRIVILEGES, "delete", "truncate", "trigger", "maintain"],
  sequence: ["select", "update", "usage"],
  function: ["execute"],
  type: ["usage"],
  schema: ["usage", "create"],
  database: ["create", "temporary", "connect"],
  server: ["usage"],
};

/** Kept with the member. One role may be granted to it several times, by different grantors. */
export interface Membership {
  readonly oid: number;
  readonly role: number;
  readonly grantor: number;
  readonly admin: boolean;
  readonly inherit: boolean;
  readonly set: boolean;
}

/** From ALTER DEFAULT PRIVILEGES, for what one role creates. */
export interface DefaultPrivileges {
  readonly oid: number;
  readonly database: number;
  /** With a schema, the ACL adds to the role's general one. Without, it replaces `defaultAcl`. */
  readonly schema?: number;
  readonly kind: AclKind;
  readonly acl: Acl;
}

/** All but `superuser` are optional, and absent means no. */
export interface RoleAttributes {
  readonly superuser: boolean;
  readonly login?: boolean;
  readonly createRole?: boolean;
  readonly createDatabase?: boolean;
  readonly replication?: boolean;
  readonly bypassRowSecurity?: boolean;
  /** What `inherit` is for memberships that do not say. */
  readonly inherit?: boolean;
  readonly connectionLimit?: number;
  /** When the password expires, as a timestamptz. */
  readonly validUntil?: number;
  readonly memberships?: readonly Membership[];
  readonly defaultPrivileges?: readonly DefaultPrivileges[];
  /** From ALTER ROLE … SET. Database 0 is every database. */
  readonly settings?: readonly Readonly<{
    database: number;
    values: readonly (readonly [string, string])[];
  }>[];
}

/** These have PostgreSQL's OIDs, by which its tools know them. */
export const FIRST_SUPERUSER = 10;
export const PREDEFINED_ROLES = {
  pg_monitor: 3373,
  pg_read_all_settings: 3374,
  pg_read_all_stats: 3375,
  pg_signal_backend: 4200,
  pg_read_server_files: 4569,
  pg_database_owner: 6171,
  pg_read_all_data: 6181,
  pg_write_all_data: 6182,
  pg_maintain: 6337,
} as const;

/** What a statement needs on one table, view or function. */
export interface Requirement {
  readonly oid: number;
  /** Who must have it, if not the current user: the owner of the view through which it is reached. */
  readonly role?: number;
  /** It was named in the statement itself, so its schema must be usable too. */
  readonly isNamed: boolean;
  readonly privilege: Privilege;
  /** Having the privilege on all of these columns will do. With none, any one column will. */
  readonly columnIds: readonly number[];
}
