// `spandrel restore`: makes a new data directory from a folder of backups.
import { restore as restoreDirectory, type RestoreOptions } from "../../server/backup/restore.js";
import { withProgress } from "./progress.js";

export async function restore(options: Omit<RestoreOptions, "onProgress">): Promise<void> {
  const moment = await withProgress("restore", (onProgress) => restoreDirectory({ ...options, onProgress }));
  const nodes = options.nodes ? ` --nodes ${options.nodes}` : "";
  console.log(`Restored as of ${moment}. Roles have the passwords that they had then.`);
  console.log(`Start it with: spandrel start --data ${options.data}${nodes}`);
}
