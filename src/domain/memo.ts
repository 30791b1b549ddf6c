interface Cache<K, V> {
  has(key: K): boolean;
  get(key: K): V | undefined;
  set(key: K, value: V): unknown;
}

/** The value under the key, made and stored on first use. */
export function entryOf<K, V>(cache: Cache<K, V>, key: K, make: () => NoInfer<V>): V {
  let value = cache.get(key);
  if (value === undefined && !cache.has(key)) {
    value = make();
    cache.set(key, value);
  }
  return value as V;
}
