import { expect, test } from 'vitest';
import { topicPlan } from '../worker/memory.rig.ts';
import { Outputs } from '../worker/outputs.ts';
import { batchOfEvents, closed, LABELS, many, opened } from './notifier.rig.ts';
import { targetOf } from './post.ts';
import { webhook } from './webhook.ts';

const AT = { start: Date.UTC(2024, 2, 1, 8), durationMs: 90_000 };
const HOSTILE = '<!channel> @everyone "\\ [a](https://x.example) www.x.org x.com `\n*';

const receiverOf = (shape, headers) => webhook(targetOf('http://127.0.0.1/', headers), shape);
const bodyOf = (event, shape, labels = LABELS) => receiverOf(shape).message([{ event }], labels);
const textOf = (event, labels) => JSON.parse(bodyOf(event, undefined, labels)).text;

test('a message says which key, what value, what limit and since when, with a link', () => {
  const event = opened('pump', { ...AT, watch: 'hot', severity: 'critical', url: 'http://page/?a=1&b=2' });
  expect(textOf(event, { ...LABELS, zone: 'Europe/Berlin' })).toBe(
    'p: `pump` hot (critical): temperature is 41 °C, above 30. Since 2024-03-01 09:00:00 Europe/Berlin (1 min 30 s). ' +
      '<http://page/?a=1&amp;b=2|Open>',
  );
});

test.each([
  [{}, 'recovered after 1 min 30 s; temperature was above 30, reached 41.5, and is now 20 °C'],
  [{ reason: 'worsened', value: 90 }, 'got worse and left the watched band after 1 min 30 s'],
  [{ reason: 'rule_changed' }, 'closed by a change of the limit'],
  [{ reason: 'watch_removed' }, 'no longer watched after 1 min 30 s; temperature was above 30, reached 41.5.'],
  [{ reason: 'band_changed' }, 'now watched for another band'],
  [{ reason: 'forgotten' }, 'dropped to make room for other keys'],
  [{ reason: 'moved' }, 'moved to another partition'],
  [{ reason: 'retired' }, 'taken out of service'],
  [{ reason: undefined }, 'closed after'],
  [{ kind: 'silent' }, 'recovered after 1 min 30 s; it was silent.'],
  [{ kind: 'stuck' }, 'temperature was stuck.'],
  [{ kind: 'when', field: 'a < b' }, 'a &lt; b was true.'],
])('a close with %j says: %s', (facts, words) => {
  const text = textOf(closed('pump', { ...AT, ...facts }));
  expect(text).toContain(words);
  expect(text.includes('recovered')).toBe(!('reason' in facts));
  expect(text).toContain('It began at 2024-03-01 08:00:00 UTC.');
});

test('a key cannot mention, link or break out of its quotes', () => {
  const key = '<!channel> `&\n*';
  expect(JSON.parse(bodyOf(opened(key)))).toMatchObject({
    key,
    text: expect.stringContaining('p: `&lt;!channel&gt; \ufffd&amp;\ufffd*`: '),
  });
});

test.each([
  undefined,
  { text: '{markdown}' },
  { text: '{plain}' },
  { text: '{key}' },
  { text: '{group}: {key}' },
  '{{"text": "{key}"}}',
])('in the shape %j, users’ text stays text', (shape) => {
  const { text } = JSON.parse(bodyOf(opened('a', { key: HOSTILE, group: HOSTILE, field: HOSTILE }), shape));
  expect(text).toContain('channel');
  expect(text).not.toMatch(/<!|@everyone|:\/\/|\]\(|www\.|x\.com|\n/);
});

test('a field that is a whole JSON value keeps its type and its text', () => {
  const shape = { device: '{key}', at: ['{value}', '{group}'], name: '{pipeline}/{band}' };
  expect(JSON.parse(bodyOf(opened(HOSTILE), shape))).toEqual({ device: HOSTILE, at: [41, null], name: 'p/high' });
});

test('a text template is sent as text', () => {
  expect(bodyOf(opened('a "b"'), '{key} is {value}')).toBe('a "b" is 41');
  expect(receiverOf('{key}').target.headers['content-type']).toMatch(/^text\/plain/);
});

test('only a shape that fits a digest gets one, and no text is too long for Discord', () => {
  expect(receiverOf({ content: '{markdown}', id: '{id}' }).digest).toBeUndefined();
  const [key, labels] = ['&'.repeat(2000), { ...LABELS, pageUrl: 'http://page/' }];
  const items = many(50, (id) => ({ row: {}, event: opened(id, { key, url: `http://page/?key=${key}` }) }));
  const receiver = receiverOf({ a: '{markdown}', b: '{text}' });
  for (const body of [receiver.digest(items, 0, labels), receiver.message(items, labels)]) {
    for (const text of Object.values(JSON.parse(body))) {
      expect(text.length).toBeLessThan(2000);
      expect(text).toContain('http://page/?pipeline=p');
    }
  }
});

test('topics get events in their shape with the exact text, and the page never sees the shape of a webhook', () => {
  const plan = topicPlan({
    outputs: {
      kept: { takes: 'episodes', shape: { text: '{key} {event}' }, to: [{ kafka: 'kept' }] },
      pager: { takes: 'episodes', shape: { key: 's3cret' }, to: [{ webhook: 'http://127.0.0.1/' }] },
    },
  });
  const batch = batchOfEvents([opened(HOSTILE)]);
  const { start, end } = new Outputs(plan, undefined).emitEvents(batch);
  const [kept, pager] = [0, 1].map((at) => JSON.parse(batch.data.bytes.toString('utf8', start[at], end[at])));
  expect([kept, pager.key]).toEqual([{ text: `${HOSTILE} opened` }, HOSTILE]);
});
