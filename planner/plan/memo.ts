// Facts about plans and expressions, remembered while they are being worked on.

/**
 * Remembers each node's result until the running code next gives way. A WeakMap would keep it for as long as the node
 * lives, but most nodes live for a moment, and the collector pays dearly for each entry.
 */
export function memoized<Node extends object, Result extends object, Rest extends unknown[] = []>(
  compute: (node: Node, ...rest: Rest) => Result,
): (node: Node, ...rest: Rest) => Result {
  let results: Map<Node, Result> | undefined;
  const forget = (): void => (results = undefined);
  return (node, ...rest) => {
    if (!results) {
      results = new Map();
      queueMicrotask(forget);
    }
    let result = results.get(node);
    if (!result) results.set(node, (result = compute(node, ...rest)));
    return result;
  };
}
