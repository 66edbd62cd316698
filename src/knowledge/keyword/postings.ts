/**
 * The chunks of one segment that hold a term. Each is written as its distance from the one before, doubled, plus one
 * where a count follows; a count of 1 is left out. Numbers take 7 bits a byte, so a common word costs about a byte a chunk.
 */
export function encodePostings(sortedOccurrences: number[]): Uint8Array {
  const bytes: number[] = [];
  const write = (number: number): void => {
    let rest = number;
    for (; rest > 127; rest >>>= 7) bytes.push((rest & 127) | 128);
    bytes.push(rest);
  };
  let previous = 0;
  let count = 0;
  sortedOccurrences.forEach((chunk, index) => {
    count++;
    if (sortedOccurrences[index + 1] === chunk) return;
    write((chunk - previous) * 2 + (count > 1 ? 1 : 0));
    if (count > 1) write(count);
    previous = chunk;
    count = 0;
  });
  return Uint8Array.from(bytes);
}

/** Writes into `pairs` each chunk whose length is not zero, and its count. A search spends most of its time here. */
export function decodePostings(bytes: Uint8Array, lengths: Uint16Array, pairs: Uint32Array): Uint32Array {
  let size = 0;
  let chunk = 0;
  let number = 0;
  let shift = 0;
  let isCount = false;
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at] as number;
    number |= (byte & 127) << shift;
    shift += 7;
    if (byte > 127) continue;
    const count = isCount ? number : 1;
    if (!isCount) chunk += number >>> 1;
    isCount = !isCount && (number & 1) === 1;
    if (!isCount && lengths[chunk] !== 0) {
      pairs[size++] = chunk;
      pairs[size++] = count;
    }
    number = 0;
    shift = 0;
  }
  return pairs.subarray(0, size);
}
