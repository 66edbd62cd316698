import { lazy } from '../support/lazy.ts';
import type * as Calls from './calls.ts';
import { checkProviders } from './check.ts';
import { type Env, readProviders, type Target } from './providers.ts';
import type { Call, Transport } from './transport.ts';
import type { CallOptions, Models } from './types.ts';

export interface ModelsOptions {
  env: Env;
  /** Hides stored secrets. Every text passes through it on its way to a provider. */
  mask?: (text: string) => string;
}

export function createModels({ env, mask = (text) => text }: ModelsOptions): Models {
  const providers = readProviders(env);
  const load = lazy(() => import('./calls.ts'));
  let transport: Transport | undefined;

  // Half of a surrogate pair makes a provider refuse the whole request.
  const clean = (text: string): string => mask(text).toWellFormed();

  async function send<T>(
    target: Target,
    options: CallOptions,
    body: (calls: typeof Calls, call: Call) => Promise<T>,
  ): Promise<T> {
    const calls = await load();
    transport ??= calls.createTransport();
    return transport.call(target, options, (call) => body(calls, call));
  }

  return {
    defaults: providers.defaults,
    chat: async (request) =>
      send(providers.resolve('chat', request.model), request, (calls, call) =>
        calls.chat(call, {
          ...request,
          system: request.system && clean(request.system),
          messages: request.messages.map((message) => ({ ...message, text: clean(message.text) })),
          tools: request.tools?.map((tool) => ({ ...tool, description: clean(tool.description) })),
        }),
      ),
    embed: async (request) =>
      send(providers.resolve('embedding', request.model), request, (calls, call) =>
        calls.embed(call, request.texts.map(clean)),
      ),
    moderate: async (request) =>
      send(providers.resolve('moderation', request.model), request, (calls, call) =>
        calls.moderate(call, clean(request.text)),
      ),
    image: async (request) =>
      send(providers.resolve('image', request.model), request, (calls, call) =>
        calls.image(call, { ...request, prompt: clean(request.prompt) }),
      ),
    check: () =>
      checkProviders(providers, (provider) =>
        send({ provider, model: '', reference: '' }, { timeoutSeconds: 10 }, (calls, call) => calls.listModels(call)),
      ),
    close: async () => transport?.close(),
  };
}
