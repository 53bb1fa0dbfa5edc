import type { SinkConnector } from '../connector.ts';

export const consoleSink: SinkConnector<'console'> = {
  traits: {},
  nameOf: () => 'console',
  async *open(plan) {
    yield new (await import('./sink.ts')).ConsoleSink(plan);
  },
};
