import type { Secrets } from '../secrets/types.ts';
import type { Json } from '../support/json.ts';
import { mapText, replacePlaces } from '../support/replace.ts';
import { compilePattern } from '../workflow/pattern.ts';
import { credentialFinder } from './credentials.ts';
import { keywordFinder } from './keywords.ts';
import { piiFinder } from './pii.ts';
import type { Finder, Finding, Match, TextCheck } from './schema.ts';

function regexFinder(source: string): Finder {
  const pattern = compilePattern(source);
  return (text) => {
    const matches: Match[] = [];
    for (const matcher = pattern.matcher(text); matcher.find(); )
      if (matcher.end() > matcher.start()) matches.push({ kind: 'match', start: matcher.start(), end: matcher.end() });
    return matches;
  };
}

// Keyed by a compiled workflow's own objects, so an entry lives as long as its workflow is in use.
const built = new WeakMap<TextCheck, Finder>();

async function build(check: Exclude<TextCheck, { type: 'secrets' }>): Promise<Finder> {
  if (check.type === 'keywords') return keywordFinder(check.words);
  if (check.type === 'regex') return regexFinder(check.pattern);
  if (check.type === 'pii') return piiFinder(check);
  return (await import('./urls.ts')).urlFinder(check);
}

async function finderOf(check: TextCheck, secrets: Secrets): Promise<Finder> {
  if (check.type === 'secrets') return credentialFinder((await secrets.open()).places);
  const finder = built.get(check) ?? (await build(check));
  built.set(check, finder);
  return finder;
}

export type Scan = { findings: Finding[]; redacted: Json };

/** Looks at each string of a value on its own, so that JSON's escapes hide nothing and an object stays an object. */
export async function scan(value: Json, checks: TextCheck[], secrets: Secrets): Promise<Scan> {
  const finders = await Promise.all(checks.map(async (check) => ({ check, find: await finderOf(check, secrets) })));
  const findings = new Map<string, Finding>();
  const redacted = mapText(value, (text) => {
    const matches = finders
      .flatMap(({ check, find }) => find(text).map((match) => ({ ...match, check: check.type })))
      .sort((a, b) => a.start - b.start || b.end - a.end);
    let covered = 0;
    for (const { check, kind, end } of matches) {
      // What lies inside an earlier match, as a phone's shape inside an IBAN, is not a second thing.
      if (end <= covered) continue;
      covered = end;
      const count = (findings.get(kind)?.count ?? 0) + 1;
      findings.set(kind, { check, kind, count });
    }
    const label = (kind: string): string => (kind === 'keyword' || kind === 'match' ? 'REDACTED' : kind.toUpperCase());
    return replacePlaces(
      text,
      matches.map(({ kind, start, end }) => ({ start, end, label: `[${label(kind)}]` })),
    );
  });
  return { findings: [...findings.values()], redacted };
}
