// What the first release stores. Every later one must read these very lines.

import { expect, test } from 'vitest';
import { folderWith } from '../base/folder.rig.ts';
import { readProgressFile } from './checkpoint-file.ts';
import { FileJournal } from './local.ts';
import { RuleLog } from './rule-log.ts';

const RULE_LOG = `\
{"version":1,"id":"a","kind":"job","basedOn":null,"job":{"fingerprint":{"source":"topic sensor"},"run":"r1","start":{"0":{"position":0,"mark":"m"}}},"keepsRule":true}
{"version":1,"id":"b","kind":"detected","basedOn":"a","read":{"format":"csv","key":1,"time":2,"value":3}}
{"version":1,"id":"c","kind":"rule","basedOn":0,"entry":{"rule":{"threshold":30,"equal":"low","keys":{},"bands":["low","high"]},"author":"start-up","note":"","time":"2027-01-01T08:00:00.000Z","atStartUp":true}}
{"version":1,"id":"d","kind":"rule","basedOn":1,"entry":{"rule":{"threshold":35,"equal":"low","keys":{"a":9},"bands":["low","high"]},"author":"API","note":"summer","time":"2027-01-01T08:01:00.000Z","atStartUp":false}}
`;

const CHECKPOINTS = `{"version":1,"run":"r1","checkpoints":{"0":{"partition":0,"position":12,"mark":"m","sequence":3,"worker":"local.1","end":12,"behind":false,"finished":false,"revision":2,"firstRevision":0,"counts":{"bands":[4,7],"reasons":{"empty":1},"untimed":0,"written":{"high":7}},"lastReadingAt":1798790400000,"gaps":[]}},"cutovers":{"0/2":{"partition":0,"revision":2,"offset":5}},"episodes":{},"sinks":{}}`;

const stored = (text) => folderWith({ stored: text })('stored');

test('a rule log opens whole', async () => {
  const path = stored(RULE_LOG);
  const log = await RuleLog.open(path, (listener) => FileJournal.open(path, listener));
  await log.close();
  expect(log).toMatchObject({
    job: { run: 'r1', start: { 0: { position: 0 } } },
    detected: { format: 'csv', value: 3 },
    given: { threshold: 30, keys: {} },
  });
  expect([1, 2].map((number) => log.revisions.at(number))).toMatchObject([
    { revision: 1, threshold: 30 },
    { revision: 2, threshold: 35, keys: { a: 9 }, author: 'API', note: 'summer' },
  ]);
});

test('a checkpoint file opens whole, and a newer or a damaged one is refused', async () => {
  expect(await readProgressFile(stored(CHECKPOINTS), 'r1')).toMatchObject({
    checkpoints: { 0: { position: 12, revision: 2, counts: { bands: [4, 7], reasons: { empty: 1 } } } },
    cutovers: { '0/2': { offset: 5 } },
  });
  await expect(readProgressFile(stored('{"version":3}'), 'r1')).rejects.toThrow('Upgrade Sidestream');
  await expect(readProgressFile(stored(CHECKPOINTS.slice(0, 99)), 'r1')).rejects.toThrow('is damaged');
});
