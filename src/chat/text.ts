/** Someone else's text, safe to put inside our own Markdown. */
export function escapeMarkdown(text: string): string {
  return text.replace(/[\\`*_~[\]<>#|&]/g, '\\$&').replace(/\s+/g, ' ');
}

/** Shortens a label, never between the halves of a surrogate pair. */
export function shorten(text: string, limit: number): string {
  return text.length <= limit ? text : `${text.slice(0, limit - 1).replace(/[\ud800-\udbff]$/, '')}…`;
}
