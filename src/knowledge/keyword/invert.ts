import { encodePostings } from './postings.ts';

/** What a word is indexed under. A stop word is indexed as it is, and does not count towards a chunk's length. */
export interface Term {
  text: string;
  stop: boolean;
}

export interface Inverted {
  /** Two bytes for each chunk: its number of words, at least 1. */
  lengths: Uint8Array;
  /** Terms in order, with their postings in hexadecimal. */
  postings: [term: string, hex: string][];
}

/** Turns the output of `tokenizeAll`, with a term for each of its words, into the content of a segment. */
export function invert({ tokens, ends, terms }: { tokens: Uint32Array; ends: number[]; terms: Term[] }): Inverted {
  const occurrences = new Map(terms.map(({ text }): [string, number[]] => [text, []]));
  const byWord = terms.map(({ text }) => occurrences.get(text));
  const lengths = Buffer.alloc(ends.length * 2);
  ends.forEach((end, chunk) => {
    let length = 0;
    for (const word of tokens.subarray(ends[chunk - 1] ?? 0, end)) {
      byWord[word]?.push(chunk);
      if (!terms[word]?.stop) length++;
    }
    lengths.writeUInt16LE(Math.min(Math.max(length, 1), 65_535), chunk * 2);
  });
  const postings = [...occurrences.keys()]
    .sort()
    .map((term): [string, string] => [term, Buffer.from(encodePostings(occurrences.get(term) ?? [])).toString('hex')]);
  return { lengths, postings };
}
