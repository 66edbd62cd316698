import { createHmac, randomUUID } from 'node:crypto';
import type { Server } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { Agent, request } from 'undici';
import { type WebSocket, WebSocketServer } from 'ws';
import { TOKENS } from './workspace.ts';

export interface Envelope {
  type: 'events_api' | 'interactive' | 'slash_commands';
  payload: object;
  retry?: number;
}

/** What the app acknowledged with, or nothing if it did not. */
export type Ack = { payload: any } | undefined;

/** One way for Slack to reach the app. */
export interface Transport {
  isUp(): boolean;
  connected(): Promise<void>;
  send(envelope: Envelope, timeoutMs: number): Promise<Ack>;
  drop(): void;
  close(): Promise<void>;
}

export function socketTransport(server: Server, onUp: () => void) {
  const sockets = new WebSocketServer({ server });
  const waiting = new Map<string, { socket: WebSocket; settle(ack: Ack): void }>();
  let live: WebSocket[] = [];
  let turn = 0;
  const pings = setInterval(() => sockets.clients.forEach((socket) => void socket.ping()), 10_000).unref();

  sockets.on('connection', (socket) => {
    if (sockets.clients.size > 10) return socket.close(1008, 'too_many_websockets');
    socket.on('error', () => socket.terminate());
    socket.on('message', (data) => {
      const { envelope_id, payload } = JSON.parse(`${data}`);
      waiting.get(envelope_id)?.settle({ payload });
    });
    socket.on('close', () => {
      live = live.filter((other) => other !== socket);
      for (const sent of waiting.values()) if (sent.socket === socket) sent.settle(undefined);
    });
    socket.send(JSON.stringify({ type: 'hello', num_connections: sockets.clients.size }));
    live.push(socket);
    onUp();
  });

  function drop(): void {
    live = [];
    for (const socket of sockets.clients) socket.terminate();
  }

  return {
    isUp: () => live.length > 0,
    drop,
    async connected(count = 1) {
      while (live.length < count) await sleep(10);
    },

    /** Each payload reaches one connection, and Slack promises nothing about which. */
    send: ({ type, payload, retry = 0 }: Envelope, timeoutMs: number) =>
      new Promise<Ack>((resolve) => {
        const socket = live[turn++ % live.length];
        if (!socket) return resolve(undefined);
        const id = randomUUID();
        const timer = setTimeout(() => settle(undefined), timeoutMs);
        function settle(ack: Ack) {
          clearTimeout(timer);
          waiting.delete(id);
          resolve(ack);
        }
        waiting.set(id, { socket, settle });
        const retried = { retry_attempt: retry, retry_reason: retry ? 'timeout' : '' };
        socket.send(
          JSON.stringify({
            envelope_id: id,
            type,
            payload,
            accepts_response_payload: type !== 'events_api',
            ...retried,
          }),
        );
      }),

    /** As every few hours: warns each client, and closes its connection once another has opened. */
    async refresh() {
      const old = live.splice(0);
      for (const socket of old) socket.send(JSON.stringify({ type: 'disconnect', reason: 'warning' }));
      await this.connected(old.length);
      for (const socket of old) socket.send(JSON.stringify({ type: 'disconnect', reason: 'refresh_requested' }));
    },

    async close() {
      clearInterval(pings);
      drop();
      sockets.close();
    },
  };
}

export function signedHeaders(body: string, secret = TOKENS.signingSecret, at = Date.now()) {
  const timestamp = `${Math.floor(at / 1000)}`;
  const signature = createHmac('sha256', secret).update(`v0:${timestamp}:${body}`).digest('hex');
  return { 'x-slack-request-timestamp': timestamp, 'x-slack-signature': `v0=${signature}` };
}

export function httpTransport(onUp: () => void) {
  const dispatcher = new Agent();
  let apps: string[] = [];
  let turn = 0;

  async function send({ type, payload, retry }: Envelope, timeoutMs: number): Promise<Ack> {
    const isJson = type === 'events_api';
    const fields = type === 'interactive' ? { payload: JSON.stringify(payload) } : (payload as Record<string, string>);
    const body = isJson ? JSON.stringify(payload) : `${new URLSearchParams(fields)}`;
    const headers = {
      'content-type': isJson ? 'application/json' : 'application/x-www-form-urlencoded',
      ...(retry ? { 'x-slack-retry-num': `${retry}`, 'x-slack-retry-reason': 'http_error' } : {}),
      ...signedHeaders(body),
    };
    try {
      const url = new URL('/slack/events', apps[turn++ % apps.length]);
      const response = await request(url, { method: 'POST', headers, body, dispatcher, headersTimeout: timeoutMs });
      const answer = await response.body.text();
      return response.statusCode === 200 ? { payload: answer ? JSON.parse(answer) : {} } : undefined;
    } catch {
      return undefined;
    }
  }

  return {
    isUp: () => apps.length > 0,
    send,
    drop() {},
    close: () => dispatcher.destroy(),
    deliverTo(urls: string[]) {
      apps = urls;
      onUp();
    },
    async connected() {
      const challenge = randomUUID();
      const envelope = { type: 'events_api' as const, payload: { type: 'url_verification', challenge } };
      while (!dispatcher.destroyed && (await send(envelope, 3000))?.payload.challenge !== challenge) await sleep(20);
    },
  };
}
