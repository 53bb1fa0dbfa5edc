import { execFileSync } from 'node:child_process';
import { closeSync, constants, openSync } from 'node:fs';
import { Socket } from 'node:net';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { folderWith } from '../../base/folder.rig.ts';
import { recordsOf } from '../records.rig.ts';
import { ConsoleSink, forTerminal } from './sink.ts';

const config = { outputs: { high: { to: ['console'] }, quiet: { to: [] }, low: { to: ['console'] } } };

/** A pipe that refuses a write when it is full, as Node makes standard output. */
function openPipe() {
  const path = folderWith()('pipe');
  execFileSync('mkfifo', [path]);
  const reader = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  return { reader, writer: openSync(path, constants.O_WRONLY | constants.O_NONBLOCK) };
}

test('two pipelines that overfill one pipe each print whole lines, in source order', async () => {
  const { reader, writer } = openPipe();
  const sinks = ['a', 'b'].map((name) => {
    const sink = new ConsoleSink(config, writer);
    sink.write(...recordsOf(...Array.from({ length: 60_000 }, (_, index) => [index % 3, `${name}${index}`])));
    return sink;
  });
  const printed = text(new Socket({ fd: reader, writable: false }));
  await Promise.all(sinks.map((sink) => sink.flush()));
  closeSync(writer);

  const lines = (await printed).split('\n');
  for (const name of ['a', 'b']) {
    const expected = Array.from({ length: 20_000 }, (_, n) => [`high> ${name}${n * 3}`, `low> ${name}${n * 3 + 2}`]);
    expect(lines.filter((line) => line.includes(`> ${name}`))).toEqual(expected.flat());
  }
});

test('lines that nobody reads any more are not committed', async () => {
  const { reader, writer } = openPipe();
  closeSync(reader);
  const sink = new ConsoleSink(config, writer);
  sink.write(...recordsOf([0, 'a']));
  await expect(sink.flush()).rejects.toMatchObject({ kind: 'fatal', code: 'console_closed' });
  closeSync(writer);
});

test('a record cannot command a terminal', () => {
  const lines = Buffer.from('a> \x1b]0;title\x07\u009b2J\rover\t温\r\n');
  expect(forTerminal(lines).toString()).toBe('a> \\x1b]0;title\\x07\\x9b2J\\x0dover\t温\r\n');
});
