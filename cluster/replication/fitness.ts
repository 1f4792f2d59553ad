// Why a node on a machine of its own must stop serving, if it must. Another then leads its groups, and clients go elsewhere.
import type { Member } from "./member.js";

const ETCD_SILENCE_MS = 5000;
const PEER_SILENCE_MS = 2500;

export function unfitness({ registry, peers, node }: Member, clockBoundMicros: number): string | undefined {
  if (registry.silentMs > ETCD_SILENCE_MS) return `it cannot reach ${registry.etcds[0].name}`;

  const others = registry.layout!.nodes.filter((other) => other !== node && registry.liveStatusOf(other));
  const areMost = (some: readonly number[]): boolean => some.length > (others.length + 1) / 2;
  if (areMost(others.filter((other) => peers.silentMsOf(other) > PEER_SILENCE_MS)))
    return "it cannot reach most of the other nodes";

  // Two clocks that are each within the bound of the true time are within twice that of each other.
  const disagrees = (other: number): boolean => {
    const [least, most] = peers.clockOffsetOf(other) ?? [0, 0];
    return least > 2 * clockBoundMicros || most < -2 * clockBoundMicros;
  };
  if (areMost(others.filter(disagrees)))
    return `its clock differs from most of the others' by more than twice the bound of ${clockBoundMicros / 1000} ms`;
  return undefined;
}
