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

export function readPostings(bytes: Uint8Array, visit: (chunk: number, count: number) => void): void {
  let at = 0;
  const read = (): number => {
    let number = 0;
    for (let shift = 0; ; shift += 7) {
      const byte = bytes[at++] ?? 0;
      number |= (byte & 127) << shift;
      if (byte < 128) return number;
    }
  };
  let chunk = 0;
  while (at < bytes.length) {
    const step = read();
    chunk += step >>> 1;
    visit(chunk, step & 1 ? read() : 1);
  }
}
