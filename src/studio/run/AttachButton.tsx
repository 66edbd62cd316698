import { Paperclip } from 'lucide-react';
import type { ReactNode } from 'react';
import { path, send } from '../api/client.ts';
import { useAction } from '../api/queries.ts';
import { IconButton } from '../ui/Button.tsx';
import { chooseFiles } from '../ui/files.ts';
import type { Attachment } from './Post.tsx';

/** Uploads images for the next message. */
export function AttachButton({ onAttach }: { onAttach(image: Attachment): void }): ReactNode {
  const attach = useAction(async () => {
    for (const file of await chooseFiles({ accept: 'image/png,image/jpeg,image/gif,image/webp', multiple: true })) {
      onAttach(
        await send(path`/api/files?name=${file.name}`, {
          method: 'POST',
          body: file,
          headers: { 'content-type': file.type },
        }),
      );
    }
  });
  return (
    <IconButton icon={Paperclip} label="Attach an image" disabled={attach.isPending} onClick={() => attach.mutate()} />
  );
}
