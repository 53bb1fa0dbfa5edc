import { describe, expect, test } from 'vitest';
import { closed, eventually, LONG_AGO, many, notifierRig, opened } from './notifier.rig.ts';
import { MAX_LISTED_EVENTS } from './pending.ts';

const EACH = { shape: { id: '{id}', event: '{event}' } };
const PAST = { start: LONG_AGO };

describe('delivery', () => {
  test('events of all partitions are sent once and in order, also across a stop', async () => {
    const rig = await notifierRig({ partitions: 2 });
    rig.commit([opened('a'), opened('b')]);
    rig.commit([opened('c')], { partition: 1 });
    await rig.stop();
    rig.commit([closed('a')]);
    rig.start();
    await rig.stop();
    expect(rig.told()).toEqual(['a opened', 'b opened', 'c opened', 'a closed']);
  });

  test('events whose summary was lost are read from the commit point', async () => {
    const rig = await notifierRig();
    rig.commit([opened('a')]);
    await eventually(rig.told).toHaveLength(1);
    rig.commit([closed('a'), opened('b'), closed('b')], { isHeard: false });
    rig.commit([opened('c')]);
    await eventually(rig.told).toEqual(['a opened', 'a closed', 'b opened', 'b closed', 'c opened']);
  });

  test('an assignment that ends without a commit repeats nothing in the same process', async () => {
    const rig = await notifierRig();
    rig.receiver.answer = () => {
      rig.commits = false;
      return 200;
    };
    rig.commit([opened('a')]);
    await eventually(rig.told).toHaveLength(1);
    await rig.crash();
    rig.lead();
    await rig.stop();
    expect(rig.told()).toEqual(['a opened']);
  });

  test.each([
    ['reset', /cannot be reached/],
    ['hang', /did not answer/],
    [500, /status 500/],
    [404, /status 404/],
    [307, /Redirects are not followed/],
  ])('a receiver that fails with %s is reported without its address, and tried again', async (answer, failure) => {
    const rig = await notifierRig({ timing: { timeoutMs: answer === 'hang' ? 500 : 20_000 } });
    rig.receiver.answer = answer;
    rig.commit([opened('a'), closed('a')]);
    await eventually(() => rig.status().failure).toMatch(failure);
    if (answer !== 'hang') await eventually(() => rig.receiver.requests.length).toBeGreaterThan(5);
    expect(JSON.stringify([rig.status(), rig.logged])).not.toContain('s3cret');
    rig.receiver.answer = 200;
    await eventually(rig.status).toEqual({ output: 'chat', kind: 'webhook', waiting: 0, failure: null });
    expect([...new Set(rig.told())]).toEqual(['a opened', 'a closed']);
    expect(rig.receiver.requests.map(({ path }) => path)).not.toContain('/moved');
  });

  test('the next run sends what was not accepted, as one digest of bounded size', async () => {
    const rig = await notifierRig();
    rig.receiver.answer = 503;
    rig.commit(many(2500, (id) => [opened(id), closed(id)]));
    rig.commit([opened('newest')]);
    await rig.stop();
    rig.receiver.answer = 200;
    rig.start();
    await rig.stop();
    const [digest] = rig.receiver.bodies;
    expect(rig.receiver.bodies).toMatchObject([{ event: 'digest', count: 5001, open: [{ id: 'newest' }] }]);
    expect([digest.events.length, digest.events.at(-1).id]).toEqual([MAX_LISTED_EVENTS, 'newest']);
    expect(rig.status().waiting).toBe(0);
  });

  test('a receiver of single alarms hears of each, and of each end, although the outbox overflows', async () => {
    const rig = await notifierRig(EACH);
    await rig.stop();
    rig.commit(many(230, opened));
    rig.start();
    await rig.stop();
    rig.commit(many(230, closed));
    rig.start();
    // On a slow machine a stop cuts a request off, which is then repeated.
    await eventually(() => new Set(rig.told()).size).toBe(460);
    expect(new Set(rig.told())).toEqual(new Set(many(230, (id) => [`${id} opened`, `${id} closed`])));
  });

  test('a storm that is committed while the commit point is read is one digest', async () => {
    const rig = await notifierRig();
    await rig.stop();
    rig.duringRead.push(() => rig.commit(many(1500, opened)));
    rig.start();
    await eventually(() => rig.receiver.bodies).toMatchObject([{ count: 1500, openCount: 1500 }]);
  });

  test('a condition chooses events, and a close that it leaves out still ends the alarm', async () => {
    const rig = await notifierRig({ where: "event == 'opened' && severity == 'critical'" });
    rig.commit([opened('a', { severity: 'critical' }), closed('a'), ...many(300, opened)]);
    await rig.stop();
    rig.start();
    await rig.stop();
    expect([rig.told(), rig.status().waiting]).toEqual([['a opened'], 0]);
  });
});

describe('refusals', () => {
  test.each([400, 403])('a message that gets %i is logged with the reply, and holds up no other', async (status) => {
    const rig = await notifierRig();
    rig.receiver.answer = ({ id }) => (id === 'bad' ? [status, {}, 'no_text\nat /s3cret'] : 200);
    rig.commit([opened('bad'), opened('a'), closed('a')]);
    await eventually(rig.told).toEqual(['a opened', 'a closed']);
    expect(rig.logged[0]).toMatch(/^error: The webhook of chat at .*status 40.\. Its reply: no_text at \/\*\*\*$/);
    await eventually(() => rig.status().waiting).toBe(status === 400 ? 0 : 1);
  });

  test('the events of a refused digest are sent one by one', async () => {
    const rig = await notifierRig();
    rig.receiver.answer = ({ event }) => (event === 'digest' ? 413 : 200);
    rig.commit(many(7, opened));
    await eventually(rig.told).toEqual(many(7, (id) => `${id} opened`));
  });

  test('an open alarm that was given up is tried again by the next run', async () => {
    const rig = await notifierRig();
    rig.receiver.answer = 400;
    rig.commit([opened('a')]);
    await eventually(() => rig.logged.join()).toContain('gave up');
    await rig.stop();
    rig.receiver.answer = 200;
    rig.start();
    await eventually(rig.told).toEqual(['a opened']);
  });

  test('Retry-After is waited for, also at the end of a finite source', async () => {
    const rig = await notifierRig();
    const { requests } = rig.receiver;
    rig.receiver.answer = () => (requests.length === 1 ? [429, { 'Retry-After': '1' }] : 200);
    rig.commit([opened('a')]);
    await rig.notifier.finish();
    expect(rig.told()).toEqual(['a opened']);
    expect(requests[1].at).toBeGreaterThanOrEqual(requests[0].at + 1000);
  });
});

describe('a backlog', () => {
  /** Its partitions take turns, and one catches up long before the other. */
  async function workOff(rig) {
    rig.commit([opened('stays', PAST)], { behind: true });
    for (let round = 0; round < 8; round++) {
      const events = many(150, (id) => [opened(`${id}.${round}`, PAST), closed(`${id}.${round}`, PAST)]);
      const before = rig.status().waiting;
      rig.commit(events, { partition: round < 3 ? 0 : 1, behind: round !== 2 });
      await eventually(() => rig.status().waiting).toBeGreaterThanOrEqual(before + 300);
    }
    rig.commit([opened('live')]);
    await eventually(rig.told).toEqual(['live opened']);
    rig.commit([opened('recent')], { partition: 1 });
  }

  test('makes one digest that says what is still open, and holds up no live alarm', async () => {
    const rig = await notifierRig({ partitions: 2 });
    await workOff(rig);
    await eventually(rig.told).toHaveLength(2);
    await rig.stop();
    expect(rig.told()).toEqual(['live opened', 'digest']);
    const { count, open, text } = rig.receiver.bodies[1];
    expect([count, open.map(({ id }) => id)]).toEqual([2402, ['recent', 'stays']]);
    expect(text).toMatch(/Of these, still open: 2\n• `recent`.*\n• `stays`/);
  });

  test('tells a receiver of single alarms only what is still open', async () => {
    const rig = await notifierRig({ partitions: 2, ...EACH });
    await workOff(rig);
    await eventually(rig.told).toHaveLength(3);
    await rig.stop();
    expect(rig.told()).toEqual(['live opened', 'stays opened', 'recent opened']);
  });

  test('is still waited for after a crash', async () => {
    const rig = await notifierRig();
    rig.commit(
      many(4, (id) => [opened(id, PAST), closed(id, PAST)]),
      { behind: true },
    );
    await eventually(() => rig.status().waiting).toBe(8);
    await rig.crash();
    rig.start();
    rig.commit([opened('a', PAST)], { behind: true });
    await eventually(() => rig.status().waiting).toBe(9);
    rig.commit([]);
    await eventually(() => rig.receiver.bodies).toMatchObject([{ count: 9 }]);
  });
});

describe('mutes', () => {
  test('hide new alarms and their closes, but not the close of a known one, also across restarts', async () => {
    const rig = await notifierRig();
    rig.commit([opened('known')]);
    await eventually(rig.told).toHaveLength(1);
    rig.muted.add('*');
    rig.commit([opened('passes'), opened('stays'), opened('ends with the mute')]);
    await rig.stop();
    rig.start();
    rig.commit([closed('known'), closed('passes')]);
    await rig.stop();
    expect(rig.told()).toEqual(['known opened', 'known closed']);

    rig.muted.clear();
    rig.commit([closed('ends with the mute')]);
    rig.start();
    await eventually(rig.told).toHaveLength(3);
    rig.commit([closed('stays')]);
    await rig.stop();
    expect(rig.told().slice(2)).toEqual(['stays opened', 'stays closed']);
  });

  test('hide a storm that overflows the outbox, until they end', async () => {
    const rig = await notifierRig();
    rig.muted.add('*');
    rig.commit([...many(600, (id) => [opened(`${id}.`), closed(`${id}.`)]), ...many(1200, opened)]);
    await rig.notifier.finish();
    expect(rig.told()).toEqual([]);
    rig.muted.clear();
    await eventually(() => rig.receiver.bodies).toMatchObject([{ count: 1200, openCount: 1200 }]);
  });

  test('take back what waits for a receiver that is away', async () => {
    const rig = await notifierRig();
    rig.receiver.answer = 503;
    rig.commit([opened('a'), opened('b')]);
    await eventually(() => rig.status().failure).toBeTruthy();
    rig.muted.add('a');
    await eventually(() => rig.status().waiting).toBe(1);
    rig.receiver.answer = 200;
    await eventually(rig.told).toEqual(['b opened']);
  });

  test('do not hide the close of an alarm that was sent just before a crash', async () => {
    const rig = await notifierRig();
    rig.receiver.answer = () => {
      rig.commits = false;
      return 200;
    };
    rig.commit([opened('a')]);
    await eventually(rig.told).toHaveLength(1);
    await rig.crash();
    rig.muted.add('a');
    rig.commit([closed('a')]);
    rig.start();
    await rig.stop();
    expect(rig.told().at(-1)).toBe('a closed');
  });
});

test('Alertmanager has an open alarm repeated under the same labels, also muted, until it is resolved', async () => {
  const rig = await notifierRig({ kind: 'alertmanager', where: 'value > 40', timing: { repeatMs: 10 } });
  const alerts = () => rig.receiver.bodies.flat();
  rig.commit([opened('a', { watch: 'hot', start: Date.UTC(2099, 0) })]);
  await eventually(alerts).not.toEqual([]);
  rig.muted.add('*');
  await rig.stop();
  rig.start();
  const count = alerts().length;
  await eventually(() => alerts().length).toBeGreaterThan(count + 2);
  rig.commit([closed('a', { watch: 'hot', severity: 'critical' })]);
  await rig.stop();

  const labels = { alertname: 'hot', pipeline: 'p', key: 'a', severity: 'warning', id: 'a' };
  expect(alerts().map((alert) => alert.labels)).toEqual(alerts().map(() => labels));
  expect(alerts().filter(({ endsAt }) => Date.parse(endsAt) <= Date.now())).toEqual([alerts().at(-1)]);
  expect(alerts().filter(({ startsAt, endsAt }) => startsAt >= endsAt)).toEqual([]);
  expect(rig.receiver.requests[0].path).toBe('/s3cret/api/v2/alerts');
});
