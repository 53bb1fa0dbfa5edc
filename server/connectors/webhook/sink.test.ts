import { expect, onTestFinished, test } from 'vitest';
import { Batch } from '../../model/batch.ts';
import { Records } from '../../model/sink.ts';
import { MAX_LISTED_EVENTS, PACE } from './outbox.ts';
import { startReceiver } from './receiver.rig.ts';
import { openWebhooks } from './sink.ts';

const QUICK = { ...PACE, timeoutMs: 500, afterAlarmMs: 1, afterDigestMs: 1, firstRetryMs: 5, longestRetryMs: 20 };
const EVENT = { event: 'opened', pipeline: 'plant', key: 'pump', band: 'high', durationMs: 0, extreme: 41.5 };

function open(receiver, saved = {}, pace = QUICK) {
  const rig = {
    write(...events) {
      const batch = new Batch();
      const records = new Records();
      for (const [row, event] of events.entries()) {
        const start = batch.data.size;
        batch.data.writeText(JSON.stringify({ ...EVENT, start: Date.now(), ...event }));
        records.add(1, row, start, batch.data.size);
      }
      rig.sink.write(batch, records);
    },
    async commit() {
      const state = await rig.sink.flush(false);
      rig.sink.committed();
      return JSON.parse(JSON.stringify(state));
    },
  };
  const outputs = { high: { to: ['console'] }, alarms: { to: [{ webhook: receiver.url }] } };
  rig.sink = openWebhooks({ outputs }, saved, ([status]) => Object.assign(rig, { status }), pace);
  onTestFinished(() => rig.sink.close());
  return rig;
}

const idsOf = ({ bodies }) => bodies.map(({ id }) => id);

test('only what was committed is sent, in order', async () => {
  const receiver = await startReceiver();
  const rig = open(receiver);
  rig.write({ id: 'a' }, { id: 'b' });
  await rig.sink.flush(false);
  rig.write({ id: 'written during the commit' });
  rig.sink.committed();
  await rig.sink.flush(false);
  await rig.sink.close();
  expect(idsOf(receiver)).toEqual(['a', 'b']);
});

test.each([
  ['reset', /cannot be reached/],
  ['hang', /did not answer/],
  [500, /status 500/],
  [307, /Redirects are not followed/],
])('a receiver that fails with %s is reported without its address, and tried again', async (answer, failure) => {
  const receiver = Object.assign(await startReceiver(), { answer });
  const rig = open(receiver);
  rig.write({ id: 'a' });
  const state = await rig.commit();
  await expect.poll(() => rig.status.failure, { timeout: 20_000 }).toMatch(failure);
  expect(JSON.stringify([state, rig.status])).not.toMatch(/s3cret|127\.0/);
  receiver.answer = 200;
  await expect.poll(() => rig.status, { timeout: 20_000 }).toEqual({ output: 'alarms', waiting: 0, failure: null });
  expect(new Set(idsOf(receiver))).toEqual(new Set(['a']));
  expect(receiver.paths).not.toContain('/moved');
});

test('the next run sends what was not accepted, as one digest of bounded size', async () => {
  const receiver = Object.assign(await startReceiver(), { answer: 503 });
  const first = open(receiver);
  first.write(...Array.from({ length: 5000 }, (_, id) => ({ id })));
  await first.commit();
  first.write({ id: 'newest' });
  const state = await first.commit();
  await first.sink.close();

  receiver.answer = 200;
  const second = open(receiver, state);
  await second.sink.close();
  expect(receiver.bodies).toMatchObject([{ event: 'digest', count: 5001 }]);
  expect(receiver.bodies[0].events).toHaveLength(MAX_LISTED_EVENTS);
  expect(receiver.bodies[0].events.at(-1).id).toBe('newest');
  expect(await second.commit()).toEqual({ 'webhook:alarms:0': { events: [], unlisted: 0 } });
});

test('old alarms that trickle in from a backlog wait, and become one digest', async () => {
  const receiver = await startReceiver();
  const rig = open(receiver, {}, { ...QUICK, settleMs: 60_000 });
  for (let id = 0; id < 20; id++) {
    rig.write({ id, start: Date.UTC(2014, 0) });
    await rig.commit();
  }
  await rig.sink.close();
  expect(receiver.bodies).toMatchObject([{ event: 'digest', count: 20 }]);
});

test('a key cannot mention, link or break out of its quotes', async () => {
  const receiver = await startReceiver();
  const rig = open(receiver);
  const key = '<!channel> `&\n*';
  rig.write({ key, start: 0, event: 'closed', reason: 'recovered', durationMs: 90_000 });
  await rig.commit();
  await rig.sink.close();
  const text =
    'plant: `&lt;!channel&gt; \ufffd&amp;\ufffd*` is no longer high after 1 min 30 s (reached 41.5, from 1970-01-01T00:00:00Z)';
  expect(receiver.bodies).toMatchObject([{ key, text }]);
});
