// Small helpers for maps and numbers.

/**
 * @template K, V
 * @param {Map<K, V[]>} groups @param {K} key @param {V} value
 */
export function addTo(groups, key, value) {
  const group = groups.get(key);
  if (group) group.push(value);
  else groups.set(key, [value]);
}

/**
 * The value of a key that is known to be there.
 * @template K, V
 * @param {Map<K, V>} map @param {K} key
 */
export const known = (map, key) => /** @type {V} */ (map.get(key));

/**
 * The first item with the lowest cost.
 * @template T
 * @param {Iterable<T>} items @param {(item: T) => number} costOf
 */
export function cheapest(items, costOf) {
  let best;
  let lowest = Infinity;
  for (const item of items) {
    const cost = costOf(item);
    if (best === undefined || cost < lowest) [best, lowest] = [item, cost];
  }
  return best;
}

/** @param {number} value @param {number} low @param {number} high */
export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

/** @param {number[]} values @param {number} floor */
export const largest = (values, floor = 0) => values.reduce((a, b) => Math.max(a, b), floor);
