import { type App, isValidSlackRequest, type Receiver } from '@slack/bolt';

export interface HttpReceiver extends Receiver {
  handleRequest(request: Request): Promise<Response>;
}

function parseBody(raw: string, contentType: string | null): Record<string, unknown> {
  if (!contentType?.startsWith('application/x-www-form-urlencoded')) return JSON.parse(raw);
  const fields = Object.fromEntries(new URLSearchParams(raw));
  return fields.payload ? JSON.parse(fields.payload) : fields;
}

// `Response.json` builds Node's class, which the router does not know once Hono has put its own in that place.
const json = (value: unknown): Response =>
  new Response(JSON.stringify(value), { headers: { 'content-type': 'application/json' } });

/** Bolt's own HTTP receivers want a server to themselves. This one answers on the product's port. */
export function createHttpReceiver(options: { signingSecret: string; onBadSignature(): void }): HttpReceiver {
  let app: App | undefined;

  async function handleRequest(request: Request): Promise<Response> {
    const raw = await request.text();
    const headers = {
      'x-slack-signature': request.headers.get('x-slack-signature') ?? '',
      'x-slack-request-timestamp': Number(request.headers.get('x-slack-request-timestamp')),
    };
    if (!isValidSlackRequest({ signingSecret: options.signingSecret, body: raw, headers })) {
      options.onBadSignature();
      return new Response('The signature does not match SLACK_SIGNING_SECRET, or is over five minutes old.', {
        status: 401,
      });
    }
    const body = parseBody(raw, request.headers.get('content-type'));
    if (body.type === 'url_verification') return json({ challenge: body.challenge });
    // The answer leaves at the acknowledgement, while the listener may go on.
    return new Promise((resolve) => {
      const ack = async (payload?: unknown): Promise<void> => resolve(payload ? json(payload) : new Response());
      app?.processEvent({ body, ack }).then(
        () => ack(),
        () => resolve(new Response('The event was not stored. Send it again.', { status: 500 })),
      );
    });
  }

  return {
    handleRequest,
    init(bolted) {
      app = bolted;
    },
    start: async () => {},
    stop: async () => {},
  };
}
