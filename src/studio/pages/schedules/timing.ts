/** When a schedule runs, as its form holds it. Each way to repeat reads only the fields that it shows. */
export type Timing = {
  repeat: 'weekly' | 'monthly' | 'hourly' | 'minutes' | 'cron';
  /** As `08:30`. */
  time: string;
  /** As cron counts them, from 0 for Sunday. */
  weekdays: number[];
  day: string;
  minute: string;
  every: string;
  cron: string;
};

export const WEEK = [1, 2, 3, 4, 5, 6, 0];
export const WEEKDAYS = ['Sunday', 'Monday', 'Tuesday', 'Wednesday', 'Thursday', 'Friday', 'Saturday'];
/** Cron counts from the full hour, so only these keep an even pace. */
export const INTERVALS = ['2', '3', '4', '5', '6', '10', '12', '15', '20', '30'];

export function cronOf({ repeat, time, weekdays, day, minute, every, cron }: Timing): string {
  const at = time.split(':').map(Number).toReversed().join(' ');
  return {
    weekly: `${at} * * ${weekdays.length === 7 ? '*' : weekdays.toSorted().join(',')}`,
    monthly: `${at} ${Number(day)} * *`,
    hourly: `${Number(minute)} * * * *`,
    minutes: `*/${every} * * * *`,
    cron: cron.trim(),
  }[repeat];
}

function weekdaysOf(field: string): number[] | undefined {
  if (field === '*') return WEEK;
  if (!/^[0-7](-[0-7])?(,[0-7](-[0-7])?)*$/.test(field)) return undefined;
  const ranges = field.split(',').map((range) => range.split('-').map(Number));
  const holds = (day: number): boolean => ranges.some(([from = 0, to = from]) => from <= day && day <= to);
  return WEEK.filter((day) => holds(day) || (day === 0 && holds(7)));
}

/** An expression that the form's controls cannot say stays as it is written. */
export function timingOf(cron: string): Timing {
  const base: Timing = { repeat: 'cron', time: '09:00', weekdays: WEEK, day: '1', minute: '0', every: '15', cron };
  const [minute = '', hour = '', day = '', month, weekday = ''] = cron.split(/ +/);
  const isNumber = (field: string): boolean => /^\d+$/.test(field);
  if (month !== '*') return base;
  if (hour === '*' && day === '*' && weekday === '*') {
    const every = INTERVALS.find((interval) => minute === `*/${interval}`);
    if (every) return { ...base, repeat: 'minutes', every };
    return isNumber(minute) ? { ...base, repeat: 'hourly', minute } : base;
  }
  if (!isNumber(minute) || !isNumber(hour)) return base;
  const time = `${hour.padStart(2, '0')}:${minute.padStart(2, '0')}`;
  const weekdays = weekdaysOf(weekday);
  if (day === '*' && weekdays) return { ...base, repeat: 'weekly', time, weekdays };
  return isNumber(day) && weekday === '*' ? { ...base, repeat: 'monthly', time, day } : base;
}

/** Nothing, for an expression that stays as it is written. */
export function inWords({ repeat, time, weekdays, day, minute, every }: Timing): string | undefined {
  const named = new Intl.ListFormat('en').format(weekdays.map((weekday) => `${WEEKDAYS[weekday]}s`));
  const days = weekdays.length === 7 ? 'Every day' : weekdays.join() === '1,2,3,4,5' ? 'Monday to Friday' : named;
  return {
    weekly: `${days} at ${time}`,
    monthly: `Day ${day} of each month at ${time}`,
    hourly: `Every hour at :${minute.padStart(2, '0')}`,
    minutes: `Every ${every} minutes`,
    cron: undefined,
  }[repeat];
}
