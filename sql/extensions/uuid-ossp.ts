import { createHash } from "node:crypto";
import { scalar } from "../core/function.js";
import { randomUuid, stamped, version1 } from "../functions/uuids.js";
import { text } from "../types/text.js";
import { bytesOfUuid, uuid } from "../types/uuid.js";

const schema = "uuid-ossp";

const CONSTANTS = {
  uuid_nil: "00000000-0000-0000-0000-000000000000",
  uuid_ns_dns: "6ba7b810-9dad-11d1-80b4-00c04fd430c8",
  uuid_ns_url: "6ba7b811-9dad-11d1-80b4-00c04fd430c8",
  uuid_ns_oid: "6ba7b812-9dad-11d1-80b4-00c04fd430c8",
  uuid_ns_x500: "6ba7b814-9dad-11d1-80b4-00c04fd430c8",
};

for (const [name, value] of Object.entries(CONSTANTS))
  scalar({ schema, name, args: [], returns: uuid, run: () => value });

scalar({ schema, name: "uuid_generate_v4", ...randomUuid });
for (const name of ["uuid_generate_v1", "uuid_generate_v1mc"])
  scalar({ schema, name, ...randomUuid, run: version1 });

for (const [algorithm, version] of Object.entries({ md5: 3, sha1: 5 })) {
  scalar({
    schema,
    name: `uuid_generate_v${version}`,
    args: [uuid, text],
    argNames: ["namespace", "name"],
    returns: uuid,
    run: (namespace, name) =>
      stamped(createHash(algorithm).update(bytesOfUuid(namespace)).update(name).digest(), version),
  });
}
