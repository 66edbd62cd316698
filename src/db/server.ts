import postgres from 'postgres';
import { type Database, type Driver, queryable, type Statement } from './database.ts';

type Client = Pick<postgres.Sql, 'unsafe' | 'batch'>;

// A plan made while a table was nearly empty would scan it whole, and is kept until the next ANALYZE.
const INDEX_PLANS_ONLY = {
  plan_cache_mode: 'force_generic_plan',
  enable_seqscan: 'off',
  enable_bitmapscan: 'off',
  enable_hashjoin: 'off',
  enable_mergejoin: 'off',
};

function connect(url: string, max: number, settings: Record<string, string> = {}): postgres.Sql {
  return postgres(url, {
    max,
    max_lifetime: null,
    connect_timeout: 5,
    keep_alive: 10,
    backoff: () => 0.2,
    onnotice: () => {},
    transform: { undefined: null },
    connection: {
      application_name: 'threadloom',
      jit: 'off',
      // A frozen process must not hold row locks for longer than it holds its runs.
      idle_in_transaction_session_timeout: 15_000,
      ...settings,
    },
    // The same conversions as the embedded driver makes.
    types: {
      bigint: { to: 20, from: [20], parse: Number, serialize: String },
      json: {
        to: 114,
        from: [114, 3802],
        parse: JSON.parse,
        serialize: (value: unknown) => (typeof value === 'string' ? value : JSON.stringify(value)),
      },
    },
  });
}

function prepared(client: Client, { text, values }: Statement): postgres.PendingQuery<postgres.Row[]> {
  return client.unsafe(text, values as never[], { prepare: true, simple: false });
}

function driver(client: Client, hot: Client): Driver {
  return {
    objects: async (statement) => prepared(client, statement),
    arrays: async (statement) => prepared(client, statement).values(),
    batch: async (statements) => hot.batch(statements.map((statement) => prepared(hot, statement))),
  };
}

export function openServer(url: string): Database {
  const general = connect(url, 8);
  const hot = connect(url, 4, INDEX_PLANS_ONLY);
  const session = connect(url, 1);
  return {
    ...queryable(driver(general, hot)),
    embedded: false,
    transaction: <T>(work: (tx: ReturnType<typeof queryable>) => Promise<T>) =>
      general.begin((tx) => work(queryable(driver(tx, tx)))) as Promise<T>,
    async script(text) {
      const client = await general.reserve();
      try {
        return (await client.unsafe(text)).flat();
      } catch (error) {
        await client.unsafe('rollback').catch(() => {});
        throw error;
      } finally {
        client.release();
      }
    },
    session: async <Row>(statement: Statement<Row>) => (await prepared(session, statement)) as unknown as Row[],
    async listen(channel, onMessage, onGap) {
      await session.listen(channel, onMessage, onGap);
    },
    async close() {
      await Promise.all([general, hot, session].map((client) => client.end({ timeout: 2 })));
    },
  };
}
