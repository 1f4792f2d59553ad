/** PostgreSQL's index access methods, with their OIDs in pg_am. Every index that holds rows is kept in key order. */
export const INDEX_METHODS: ReadonlyMap<string, { readonly oid: number; readonly holdsRows: boolean }> =
  new Map([
    ["btree", { oid: 403, holdsRows: true }],
    ["hash", { oid: 405, holdsRows: true }],
    ["gist", { oid: 783, holdsRows: false }],
    ["gin", { oid: 2742, holdsRows: true }],
    ["brin", { oid: 3580, holdsRows: false }],
    ["spgist", { oid: 4000, holdsRows: false }],
  ]);
