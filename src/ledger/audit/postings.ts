/**
 * Sets of positions, a block at a time. A set is stored as a list of offsets while that is the
 * smaller form, and then as a bitmap, so that intersecting even the commonest topics costs little.
 */

export const BLOCK = 65_536;
const WORDS = BLOCK / 32;
const BITMAP_BYTES = BLOCK / 8;

export type Bitmap = Uint32Array;

export const blockOf = (position: number): number => Math.floor(position / BLOCK);

/** A copy, since a typed array needs its bytes aligned. */
const bytesOf = (stored: Uint8Array): ArrayBuffer => new Uint8Array(stored).buffer;

function mark(bitmap: Bitmap, offsets: Uint16Array): void {
  for (let index = 0; index < offsets.length; index++) {
    const offset = offsets[index] as number;
    bitmap[offset >>> 5] = (bitmap[offset >>> 5] as number) | (1 << (offset & 31));
  }
}

export function unionOf(sets: readonly Uint8Array[]): Bitmap {
  const bitmap = new Uint32Array(WORDS);
  for (const stored of sets) {
    if (stored.length < BITMAP_BYTES) {
      mark(bitmap, new Uint16Array(bytesOf(stored)));
      continue;
    }
    const words = new Uint32Array(bytesOf(stored));
    for (let index = 0; index < WORDS; index++)
      bitmap[index] = (bitmap[index] as number) | (words[index] as number);
  }
  return bitmap;
}

/** Changes the first. */
export function intersect(bitmap: Bitmap, other: Bitmap): Bitmap {
  for (let index = 0; index < WORDS; index++)
    bitmap[index] = (bitmap[index] as number) & (other[index] as number);
  return bitmap;
}

/** The stored set, with more positions of its block. */
export function extended(stored: Uint8Array | undefined, positions: readonly number[]): Buffer {
  // Keeping the low 16 bits of a position gives its offset.
  const offsets = Uint16Array.from(positions);
  const before = stored ? [stored] : [];
  if ((stored?.length ?? 0) + offsets.byteLength < BITMAP_BYTES)
    return Buffer.concat([...before, new Uint8Array(offsets.buffer)]);
  const bitmap = unionOf(before);
  mark(bitmap, offsets);
  return Buffer.from(bitmap.buffer);
}

/** The block's marked positions from `first` to `last`, which may run backwards. */
export function* marked(bitmap: Bitmap, first: number, last: number): Generator<number> {
  const step = first <= last ? 1 : -1;
  for (let position = first; (last - position) * step >= 0; position += step) {
    const word = bitmap[(position % BLOCK) >>> 5] as number;
    const bit = position % 32;
    if (word === 0) position += step > 0 ? 31 - bit : -bit;
    else if ((word >>> bit) & 1) yield position;
  }
}
