import { answerClick, answerForm } from '../../approvals/interactions.ts';
import { statement } from '../../db/database.ts';
import type { Answer, ChatHost, ThumbsDown } from '../adapter.ts';
import { laneOf } from '../outbox/delivery.ts';
import { principalName } from '../people.ts';
import { escapeMarkdown } from '../text.ts';
import { placesToCatchUp } from './catch-up.ts';
import { answerCommand, answerRunForm, privately, RUN_FORM } from './commands.ts';
import type { Inbound } from './context.ts';
import { createMessageHandler } from './messages.ts';
import { isForThePerson } from './start-run.ts';

async function markRun(
  { db, adapter: { platform } }: Inbound,
  { place, messageId, person, removed }: ThumbsDown,
): Promise<void> {
  // A reaction may not say which thread its message is in, so all of the channel's lanes are searched.
  const channel = laneOf({ platform, place: { channel: place.channel } });
  const who = principalName(platform, person.id);
  await db.query(statement`
    with marked as (
      select run_id from deliveries
      where message_ids @> array[${messageId}::text] and starts_with(lane, ${channel}) and run_id is not null
        and status = 'sent'
    ), lifted as (
      delete from thumbs_down where ${removed}::boolean and person = ${who} and run_id in (select run_id from marked))
    insert into thumbs_down (run_id, person) select run_id, ${who} from marked where not ${removed}::boolean
    on conflict do nothing`);
}

export function createHost(inbound: Inbound): ChatHost {
  const { adapter, approvals } = inbound;
  const orRefusal = (answer: Promise<Answer>): Promise<Answer> =>
    answer.catch((error) => {
      if (!isForThePerson(error)) throw error;
      return privately(adapter, escapeMarkdown(error.message));
    });

  return {
    onMessage: createMessageHandler(inbound),
    onClick: (click) => orRefusal(answerClick(approvals, adapter, click)),
    onSubmit: (submission) =>
      orRefusal(
        submission.form.startsWith(RUN_FORM)
          ? answerRunForm(inbound, submission)
          : answerForm(approvals, adapter, submission),
      ),
    onCommand: (call) => orRefusal(answerCommand(inbound, call)),
    onThumbsDown: (reaction) => markRun(inbound, reaction),
    placesToCatchUp: () => placesToCatchUp(inbound),
  };
}
