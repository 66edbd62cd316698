import { messageOf, SetupError } from '../support/errors.ts';
import type { Database } from './database.ts';
import { migrate } from './migrate.ts';

/** Connects to the server or starts the embedded database, and brings the tables up to date. */
export async function openDatabase({
  databaseUrl,
  dataDir,
}: {
  databaseUrl?: string;
  dataDir: string;
}): Promise<Database> {
  const db = databaseUrl
    ? (await import('./server.ts')).openServer(databaseUrl)
    : await (await import('./embedded.ts')).openEmbedded(dataDir);
  try {
    await migrate(db);
    return db;
  } catch (error) {
    await db.close();
    if (error instanceof SetupError || !databaseUrl) throw error;
    throw new SetupError(
      `Cannot use the database at DATABASE_URL: ${messageOf(error) || 'the connection was refused'}. ` +
        'Check that PostgreSQL 15 or later is running there, and that the user may create tables in that database.',
    );
  }
}
