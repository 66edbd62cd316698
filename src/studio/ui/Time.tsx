import type { ReactNode } from 'react';

const UNITS = [
  ['day', 86_400_000],
  ['hour', 3_600_000],
  ['minute', 60_000],
] as const;
const relative = new Intl.RelativeTimeFormat('en', { numeric: 'auto' });

export function Time({ at }: { at: string | number }): ReactNode {
  const date = new Date(at);
  const ahead = date.getTime() - Date.now();
  const unit = UNITS.find(([, ms]) => Math.abs(ahead) >= ms);
  const near = ahead > 5000 ? 'in under a minute' : 'just now';
  return (
    <time dateTime={date.toISOString()} title={date.toLocaleString()}>
      {unit ? relative.format(Math.round(ahead / unit[1]), unit[0]) : near}
    </time>
  );
}
