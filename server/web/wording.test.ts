import { expect, test } from 'vitest';
import { serve } from './dashboard.rig.ts';
import { textForPage } from './wording.ts';

test.each([
  ['Give --value one of: wind, rain.', 'Give the value setting one of: wind, rain.'],
  ['To go on at once, give --value (read.value).', 'To go on at once, give the value setting.'],
  ['--key: the records have no field "--key".', 'The key setting: the records have no field "--key".'],
  [
    'Which is first? Give --date-order one of: dmy, mdy.',
    'Which is first? Give the date order setting one of: dmy, mdy.',
  ],
  ['  read.format was csv, and is now influx', '  Format was CSV, and is now InfluxDB line protocol'],
  ['If it holds dates, give --time-unit excel.', 'If it holds dates, give the time unit setting (excel).'],
  ['Check --brokers or KAFKA_BROKERS.', "Check the broker's address."],
  ['The rule is discarded. Leave out --reset at the next start.', 'The rule is discarded.'],
  [
    'Its state is missing from /srv/p/state. To go on, bring it back.',
    'Its state is missing from the state folder. To go on, bring it back.',
  ],
  ['  outputs.low.to was [{"kafka":"a"}], and is now [{"kafka":"b"}]', '  Topic for low was a, and is now b'],
  [
    '  outputs.low.to was [{"kafka":"a"}], and is now ["console"]',
    '  Destination for low was topic a, and is now ["console"]',
  ],
  ['  read.dateOrder was not set, and is now dmy', '  Date order was not set, and is now day first'],
  ['/srv/state/checkpoint.json is damaged. Start afresh with --reset.', 'checkpoint.json is damaged. Start afresh.'],
  ['It was /home/a b/in.csv and is now [{"file":"/srv/@x/out.csv"}]', 'It was in.csv and is now [{"file":"out.csv"}]'],
  ["Cannot write C:\\My data\\a.csv: EIO, open 'C:\\My data\\a.csv'", "Cannot write a.csv: EIO, open 'a.csv'"],
  [
    '  outputs.low.where was a /b/ c > 1, and is now not set',
    '  Condition for low was a /b/ c > 1, and is now not set',
  ],
  ['None can be late. Give read.time (--time).', 'None can be late. Choose a time field.'],
  ['outputs.low.to was [{"kafka":"a.b"}]', 'outputs.low.to was topic a.b'],
  ['/srv/p/pipeline.yaml:3: read.unit: Write m/s.', 'pipeline.yaml:3: read.unit: Write m/s.'],
])('%s', (text, worded) => {
  expect(textForPage(text)).toBe(worded);
});

test.each(['http://registry:8081/schemas/ids/1 did not answer.', '"03/04/2024" in a--b is unclear, and/or 1 / 2 / 3.'])(
  '%s stays as it is',
  (text) => {
    expect(textForPage(text)).toBe(text);
  },
);

test('snapshots and frames are worded for the page, and the status that programs read is not', async () => {
  const { connect, pipeline, call } = await serve();
  const { status } = pipeline;
  const fail = (message) => {
    pipeline.status = () => ({ ...status(), problem: { code: 'any', message } });
  };
  fail('Give --value (read.value).');
  const { got, admitted } = connect();
  await admitted;
  expect(got.snapshot[0].status.problem.message).toBe('Give the value setting.');
  fail('Cannot write /srv/out.csv.');
  await expect
    .poll(() => got.frame.map((frame) => frame.status?.problem.message), { timeout: 30_000 })
    .toContain('Cannot write out.csv.');
  expect((await call('GET', '/api/pipelines/plant')).body.problem.message).toBe('Cannot write /srv/out.csv.');
});
