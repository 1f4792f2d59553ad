// Hosts in network namespaces on one bridge, between which packets can be made to vanish. It needs Linux, root and `ip`.
import { execFileSync, spawnSync } from "node:child_process";
import type { Host } from "../harness/etcd.js";

/** From the range that is set aside for testing networks. */
const SUBNET = `198.18.${process.pid % 256}`;
const NOBODY = "02:00:00:00:00:ff";

const ip = (words: string): void => void execFileSync("ip", words.split(" "));

export const hasNamespaces = (): boolean => spawnSync("unshare", ["--net", "ip", "link"]).status === 0;

export interface NamespaceHost extends Host {
  readonly name: string;
}

export class Namespaces {
  readonly #bridge = `sp${process.pid}`;
  readonly #hosts: NamespaceHost[] = [];
  readonly #cuts: (readonly [NamespaceHost, NamespaceHost])[] = [];

  /** This process is on the bridge too, and is never cut off. */
  constructor() {
    ip(`link add ${this.#bridge} address 02:00:00:00:00:01 type bridge`);
    ip(`address add ${SUBNET}.1/24 dev ${this.#bridge}`);
    ip(`link set ${this.#bridge} up`);
  }

  add(): NamespaceHost {
    const number = this.#hosts.length + 2;
    const name = `${this.#bridge}h${number}`;
    const host = { name, address: `${SUBNET}.${number}`, wrapper: ["ip", "netns", "exec", name] };
    ip(`netns add ${name}`);
    this.#hosts.push(host);
    ip(`link add ${name} type veth peer name eth0 netns ${name}`);
    ip(`link set ${name} master ${this.#bridge} up`);
    ip(`-n ${name} address add ${host.address}/24 dev eth0`);
    for (const device of ["lo", "eth0"]) ip(`-n ${name} link set ${device} up`);
    return host;
  }

  /** Each side sends the other's packets to an address that nobody has, so neither gets an error. */
  cut(some: readonly NamespaceHost[], others: readonly NamespaceHost[]): void {
    const pairs = some.flatMap((one) =>
      others.flatMap((other) => [[one, other] as const, [other, one] as const]),
    );
    for (const [from, to] of pairs)
      ip(`-n ${from.name} neighbour replace ${to.address} lladdr ${NOBODY} dev eth0`);
    this.#cuts.push(...pairs);
  }

  heal(): void {
    for (const [from, to] of this.#cuts.splice(0))
      ip(`-n ${from.name} neighbour flush to ${to.address} nud all`);
  }

  remove(): void {
    for (const { name } of this.#hosts) ip(`netns delete ${name}`);
    ip(`link delete ${this.#bridge}`);
  }
}
