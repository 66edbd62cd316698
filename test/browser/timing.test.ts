import { expect, test } from 'vitest';
import { cronOf, inWords, timingOf } from '../../src/studio/pages/schedules/timing.ts';

test.each([
  ['30 8 * * 1-5', 'Monday to Friday at 08:30', '30 8 * * 1,2,3,4,5'],
  ['0 0 * * *', 'Every day at 00:00', '0 0 * * *'],
  ['5 18 * * 6-7', 'Saturdays and Sundays at 18:05', '5 18 * * 0,6'],
  ['0 9 31 * *', 'Day 31 of each month at 09:00', '0 9 31 * *'],
  ['5 * * * *', 'Every hour at :05', '5 * * * *'],
  ['*/15 * * * *', 'Every 15 minutes', '*/15 * * * *'],
])('the schedule form reads %s as "%s", and saves the same times', (cron, words, saved) => {
  expect([inWords(timingOf(cron)), cronOf(timingOf(cron))]).toEqual([words, saved]);
});

test.each(['*/7 * * * *', '0 9 1 * 1', '0 9,17 * * *', '0 9 * 12 *', '0 9 * * MON', '0 * * * 1', '0 9 L * *'])(
  'the schedule form leaves %s as it is written',
  (cron) => {
    expect([inWords(timingOf(cron)), cronOf(timingOf(cron))]).toEqual([undefined, cron]);
  },
);
