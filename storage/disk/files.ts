// Small files that must survive a crash, or stay secret.
import fs from "node:fs";
import { join } from "node:path";

export function readIfPresent(path: string): string | undefined {
  try {
    return fs.readFileSync(path, "utf8");
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
    throw error;
  }
}

/** After a crash the file is whole, or as it was before. */
export function writeDurably(directory: string, name: string, content: string): void {
  const path = join(directory, name);
  fs.writeFileSync(`${path}.new`, content, { mode: 0o600, flush: true });
  fs.renameSync(`${path}.new`, path);
  syncDirectory(directory);
}

/** Makes the names of its files durable. */
export function syncDirectory(directory: string): void {
  if (process.platform === "win32") return;
  const descriptor = fs.openSync(directory, "r");
  try {
    fs.fsyncSync(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}

export function readPrivateKey(path: string): Buffer {
  if (process.platform !== "win32" && fs.statSync(path).mode & 0o007)
    throw new Error(`${path} is open to every user; run chmod 600 on it`);
  return fs.readFileSync(path);
}
