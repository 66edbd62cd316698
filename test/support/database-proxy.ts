import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';

/** ReadyForQuery, outside a transaction: whatever was asked has been committed. */
const COMMITTED = Buffer.from('Z\0\0\0\x05I', 'latin1');

export type DatabaseProxy = Awaited<ReturnType<typeof startDatabaseProxy>>;

/** A loopback TCP proxy in front of the PostgreSQL at `databaseUrl`, for the faults of a network. */
export async function startDatabaseProxy(databaseUrl: string) {
  const target = new URL(databaseUrl);
  const links = new Set<{ close(): void; silent: boolean }>();

  const server = createServer({ noDelay: true }, (client: Socket) => {
    if (proxy.refusing) return void client.destroy();
    const upstream = connect({ host: target.hostname, port: Number(target.port || 5432), noDelay: true });
    const link = {
      silent: false,
      close() {
        links.delete(link);
        client.destroy();
        upstream.destroy();
      },
    };
    links.add(link);
    let asked = '';
    client.on('data', (bytes) => {
      if (proxy.spoil) asked += bytes.toString('latin1');
      if (!link.silent) upstream.write(bytes);
    });
    upstream.on('data', (bytes) => {
      if (bytes.subarray(-COMMITTED.length).equals(COMMITTED)) {
        const fate = proxy.spoil?.(asked, bytes.toString('latin1'));
        asked = '';
        if (fate === 'cut') return link.close();
        link.silent ||= fate === 'silence';
      }
      if (!link.silent) client.write(bytes);
    });
    for (const socket of [client, upstream]) socket.on('error', link.close);
    client.on('close', link.close);
    upstream.on('end', () => link.silent || client.end());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;

  const proxy = {
    url: Object.assign(new URL(databaseUrl), { host: `127.0.0.1:${port}` }).href,
    /** While set, new connections are closed at once. */
    refusing: false,
    /**
     * Decides the fate of each answer that follows a commit. `cut` closes the connection in its place; with `silence`
     * the connection stays open and never carries anything again.
     */
    spoil: undefined as ((asked: string, answer: string) => 'cut' | 'silence' | undefined) | undefined,
    dropConnections() {
      for (const link of links) link.close();
    },
    close() {
      server.close();
      proxy.dropConnections();
    },
  };
  return proxy;
}
