/** Remembers changes to maps so that a batch which does not become durable can be taken back. */
export class Journal {
  /** Triples of map, key and earlier value; absent while nothing needs undoing. */
  private changes: unknown[] | undefined;

  /** Starts recording if need be, and names the present point. */
  mark(): number {
    this.changes ??= [];
    return this.changes.length;
  }

  note<K, V>(map: Map<K, V>, key: K): void {
    this.changes?.push(map, key, map.get(key));
  }

  undoTo(mark: number): void {
    const changes = this.changes ?? [];
    while (changes.length > mark) {
      const [map, key, earlier] = changes.splice(-3) as [Map<unknown, unknown>, unknown, unknown];
      if (earlier === undefined) map.delete(key);
      else map.set(key, earlier);
    }
  }

  keep(): void {
    this.changes = undefined;
  }
}

/** A map whose changes can be undone. Its values are never changed in place. */
export class JournaledMap<K, V> {
  private readonly map = new Map<K, V>();

  constructor(private readonly journal: Journal) {}

  get size(): number {
    return this.map.size;
  }

  get(key: K): V | undefined {
    return this.map.get(key);
  }

  set(key: K, value: V): void {
    this.journal.note(this.map, key);
    this.map.set(key, value);
  }

  delete(key: K): void {
    this.journal.note(this.map, key);
    this.map.delete(key);
  }

  clear(): void {
    for (const key of this.map.keys()) this.delete(key);
  }

  values(): IterableIterator<V> {
    return this.map.values();
  }

  [Symbol.iterator](): IterableIterator<[K, V]> {
    return this.map.entries();
  }
}

/** Entries that are kept as text until they are wanted. */
export interface Shelf<K, V> {
  get(key: K): V | undefined;
  entries(): Iterable<[K, V]>;
  /** The entries as they are kept, so that they can be kept again unread. */
  lines(): string[];
}

const BARE: Shelf<never, never> = { get: () => undefined, entries: () => [], lines: () => [] };

/** A journaled map over a shelf. Its entries are never deleted, so the shelf needs no tombstones. */
export class ShelvedMap<K, V> {
  readonly taken: JournaledMap<K, V>;

  constructor(
    journal: Journal,
    readonly shelf: Shelf<K, V> = BARE,
  ) {
    this.taken = new JournaledMap(journal);
  }

  get(key: K): V | undefined {
    return this.taken.get(key) ?? this.shelf.get(key);
  }

  set(key: K, value: V): void {
    this.taken.set(key, value);
  }

  [Symbol.iterator](): IterableIterator<[K, V]> {
    return new Map([...this.shelf.entries(), ...this.taken]).entries();
  }
}
