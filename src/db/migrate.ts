import { readMigrationFiles } from 'drizzle-orm/migrator';
import { SetupError } from '../support/errors.ts';
import { packagePath } from '../support/paths.ts';
import { type Database, statement } from './database.ts';

/** Drizzle's own runner takes no lock and accepts a database from a newer release, so this one applies its files. */
export async function migrate(db: Database): Promise<void> {
  const migrations = readMigrationFiles({ migrationsFolder: packagePath('migrations') });
  await db.transaction(async (tx) => {
    await tx.query(statement`select pg_advisory_xact_lock(hashtext('threadloom migrations'))`);
    await tx.query(statement`create table if not exists migrations (generated_at bigint primary key)`);
    const rows = await tx.query(statement<{ generated_at: number }>`select generated_at from migrations`);
    const applied = rows.map((row) => row.generated_at);
    if (applied.some((stamp) => !migrations.some((migration) => migration.folderMillis === stamp))) {
      throw new SetupError(
        'This database was written by a newer release of Threadloom and was left untouched. Upgrade Threadloom, ' +
          'or restore a backup that this release made.',
      );
    }
    for (const migration of migrations.filter(({ folderMillis }) => !applied.includes(folderMillis))) {
      await tx.batch([
        ...migration.sql.map((text) => ({ text, values: [] })),
        statement`insert into migrations values (${migration.folderMillis})`,
      ]);
    }
  });
}
