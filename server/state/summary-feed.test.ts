import { expect, test, vi } from 'vitest';
import { SidestreamError } from '../base/errors.ts';
import { MAX_UNSENT, SummaryFeed } from './summary-feed.ts';

const append = vi.hoisted(() => vi.fn());
vi.mock('./topic-tail.ts', () => ({
  TopicTail: class {
    append = append;
    close() {}
  },
}));

test('summaries that cannot be sent stay bounded over retries, and no cut-over is lost', async () => {
  const feed = new SummaryFeed({}, 'summaries', 'run', {});
  let published = 0;
  const publish = () => feed.publish({ checkpoints: {}, cutovers: { [`0/${++published}`]: {} }, episodes: {} });
  const timeOut = async () => {
    await Promise.resolve();
    for (let count = 0; count < MAX_UNSENT; count++) publish();
    throw new SidestreamError('transient', 'broker_unreachable', 'No answer.');
  };
  append.mockImplementationOnce(timeOut).mockImplementationOnce(timeOut);

  publish();
  await vi.waitFor(() => expect(append).toHaveBeenCalledTimes(3), 10_000);
  await feed.close();

  const sent = append.mock.lastCall[0].map(({ value }) => JSON.parse(value));
  expect(sent).toHaveLength(MAX_UNSENT);
  expect(sent.flatMap(({ cutovers }) => Object.keys(cutovers))).toHaveLength(published);
});
