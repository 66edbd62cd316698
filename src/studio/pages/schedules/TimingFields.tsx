import type { ReactNode } from 'react';
import { SelectField, TextField } from '../../ui/inputs.tsx';
import { cronOf, INTERVALS, type Timing, WEEK, WEEKDAYS } from './timing.ts';

const REPEATS: { value: Timing['repeat']; label: string }[] = [
  { value: 'weekly', label: 'On days of the week' },
  { value: 'monthly', label: 'Once a month' },
  { value: 'hourly', label: 'Every hour' },
  { value: 'minutes', label: 'Every few minutes' },
  { value: 'cron', label: 'By a cron expression' },
];

type Props = { value: Timing; onChange(value: Timing): void };

export function TimingFields({ value, onChange }: Props): ReactNode {
  const { repeat } = value;
  const bind = (name: Exclude<keyof Timing, 'weekdays'>): { value: string; onChange(text: string): void } => ({
    value: value[name],
    onChange: (text) => onChange({ ...value, [name]: text }),
  });
  return (
    <>
      <div className="row top even">
        <SelectField
          label="Repeat"
          options={REPEATS}
          value={repeat}
          onChange={(next) => onChange({ ...value, repeat: next as Timing['repeat'], cron: cronOf(value) })}
        />
        {repeat === 'monthly' && <TextField label="On day" type="number" required min={1} max={31} {...bind('day')} />}
        {(repeat === 'weekly' || repeat === 'monthly') && (
          <TextField label="At" type="time" required {...bind('time')} />
        )}
        {repeat === 'hourly' && (
          <TextField label="At minute" type="number" required min={0} max={59} {...bind('minute')} />
        )}
        {repeat === 'minutes' && (
          <SelectField
            label="Every"
            options={INTERVALS.map((interval) => ({ value: interval, label: `${interval} minutes` }))}
            {...bind('every')}
          />
        )}
        {repeat === 'cron' && (
          <TextField label="Expression" required hint="Minute, hour, day, month, weekday." {...bind('cron')} />
        )}
      </div>
      {repeat === 'weekly' && <Weekdays value={value} onChange={onChange} />}
      {repeat === 'monthly' && Number(value.day) > 28 && <p className="hint">Months without that day are skipped.</p>}
    </>
  );
}

function Weekdays({ value, onChange }: Props): ReactNode {
  const toggle = (toggled: number): void => {
    const weekdays = WEEK.filter((day) => value.weekdays.includes(day) !== (day === toggled));
    if (weekdays.length > 0) onChange({ ...value, weekdays });
  };
  return (
    <fieldset className="row wrap weekdays" aria-label="Days">
      {WEEK.map((day) => (
        <button
          key={day}
          type="button"
          className="button"
          title={WEEKDAYS[day]}
          aria-pressed={value.weekdays.includes(day)}
          onClick={() => toggle(day)}
        >
          {WEEKDAYS[day]?.slice(0, 3)}
        </button>
      ))}
    </fieldset>
  );
}
