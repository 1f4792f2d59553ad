// The program of the courier: writes each parcel to its socket, in the order of posting.
import { parentPort, workerData } from "node:worker_threads";
import { Parcels, SLOT_COUNT } from "./parcels.js";

const parcels = new Parcels(workerData as SharedArrayBuffer);

for (let passed = 0; ; passed = (passed + 1) | 0) {
  while (Atomics.load(parcels.posted, 0) === passed) Atomics.wait(parcels.posted, 0, passed);
  const slot = passed & (SLOT_COUNT - 1);
  if (!parcels.deliver(slot)) parentPort!.postMessage(slot);
  Atomics.store(parcels.passed, 0, passed + 1);
}
