import { eq } from 'drizzle-orm';
import { validate as isUuid, v7 as uuid } from 'uuid';
import type { Database } from '../db/database.ts';
import { files } from '../db/schema/files.ts';
import type { FileRef } from '../engine/types.ts';

export interface StoredFile {
  runId: string | null;
  name: string;
  mediaType: string;
  content: Uint8Array;
}

export interface Files {
  store(file: StoredFile): Promise<FileRef>;
  read(id: string): Promise<StoredFile | undefined>;
}

export function createFiles({ db }: { db: Database }): Files {
  return {
    async store(file) {
      const id = uuid();
      const mediaType = /^[\w.+-]+\/[\w.+-]+/.exec(file.mediaType)?.[0].toLowerCase() ?? 'application/octet-stream';
      await db.orm.insert(files).values({ ...file, id, mediaType });
      return { id, name: file.name, mediaType, size: file.content.byteLength, url: `/api/files/${id}` };
    },
    async read(id) {
      return isUuid(id) ? (await db.orm.select().from(files).where(eq(files.id, id)))[0] : undefined;
    },
  };
}
