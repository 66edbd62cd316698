// Forwards PORT to TO_PORT on loopback, holding what the client sends for a millisecond. It runs as a process of its own.
import { connect, createServer } from 'node:net';

createServer({ noDelay: true }, (client) => {
  const server = connect({ host: '127.0.0.1', port: Number(process.env.TO_PORT), noDelay: true });
  const close = (): void => {
    client.destroy();
    server.destroy();
  };
  client.on('data', (bytes) => setTimeout(() => server.write(bytes), 1));
  server.pipe(client);
  for (const socket of [client, server]) socket.on('error', close).on('close', close);
}).listen(Number(process.env.PORT), '127.0.0.1');
