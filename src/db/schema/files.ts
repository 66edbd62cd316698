import { index, pgTable, text, uuid } from 'drizzle-orm/pg-core';
import { bytes, json, time } from '../columns.ts';

export const files = pgTable(
  'files',
  {
    id: uuid().primaryKey(),
    /** The run that made or received the file. Null for an upload through the API. */
    runId: uuid('run_id'),
    name: json().$type<string>().notNull(),
    mediaType: text('media_type').notNull(),
    content: bytes().notNull(),
    createdAt: time('created_at').notNull().defaultNow(),
  },
  (table) => [index('files_by_run').on(table.runId)],
);
