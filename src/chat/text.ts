/** Someone else's text, safe to put inside our own Markdown. */
export function escapeMarkdown(text: string): string {
  return text.replace(/[\\`*_~[\]<>#|&]/g, '\\$&').replace(/\s+/g, ' ');
}

/** Writes each match as `\uXXXX`. */
export function spellOut(text: string, pattern: RegExp): string {
  const spell = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return text.replace(pattern, (match) => match.split('').map(spell).join(''));
}

/**
 * Spells out what can disguise prose: direction overrides, tag characters and runs of invisible ones. A single joiner,
 * direction mark or variation selector stays, since emoji and many scripts need those.
 */
export function unmask(text: string): string {
  return spellOut(text, /[\u202a-\u202e\u2066-\u2069\u{e0000}-\u{e007f}]|\p{Default_Ignorable_Code_Point}{3,}/gu);
}

/** Shortens a label, never between the halves of a surrogate pair. */
export function shorten(text: string, limit: number): string {
  return text.length <= limit ? text : `${text.slice(0, limit - 1).replace(/[\ud800-\udbff]$/, '')}…`;
}
