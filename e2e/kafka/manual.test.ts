import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { vi } from 'vitest';
import { ROOT } from '../../scripts/set-up.js';
import { checkCommand } from '../../server/commands/check/command.ts';
import { demoCommand } from '../../server/commands/demo/command.ts';
import { feedCommand } from '../../server/commands/feed/command.ts';
import { runCommand } from '../../server/commands/run.ts';
import { splitCommand } from '../../server/commands/split/command.ts';
import { tuneCommand } from '../../server/commands/tune/command.ts';
import { loadPipelineFile } from '../../server/runtime/plan/load.ts';
import { expect, test } from '../support/vitest.ts';

const COMMANDS = {
  check: checkCommand,
  demo: demoCommand,
  feed: feedCommand,
  run: runCommand,
  split: splitCommand,
  tune: tuneCommand,
};
const FENCED = /^```(\w*)\n(.*?)^```/gms;
const VARIABLES = {
  KAFKA_BROKERS: '127.0.0.1:1',
  BROKERS: '127.0.0.1:1',
  KAFKA_PASSWORD: 'secret',
  REGISTRY_PASSWORD: 'secret',
  SLACK_WEBHOOK: 'http://127.0.0.1:1/hook',
  TEAMS_WEBHOOK: 'http://127.0.0.1:1/hook',
  DISCORD_WEBHOOK: 'http://127.0.0.1:1/hook',
  PAGERDUTY_KEY: 'secret',
};

const docs = readdirSync(join(ROOT, 'docs')).filter((name) => name.endsWith('.md'));
const pages = ['README.md', ...docs.map((name) => `docs/${name}`)];
const textOf = (page) => readFileSync(join(ROOT, page), 'utf8');
const proseOf = (page) => textOf(page).replace(FENCED, '');
const blocksOf = (page, language) =>
  [...textOf(page).matchAll(FENCED)].filter(([, named]) => named === language).map(([, , code]) => code);

/** The arguments of each call of the command, as a shell splits them. */
function callsIn(page) {
  const lines = blocksOf(page, 'sh').flatMap((block) => block.replaceAll('\\\n', '').split('\n'));
  return lines
    .flatMap((line) => /^(?:\w+=\S+ +)*(?:sidestream|npm start(?: --)?)(?= |$)([^|<>&;]*)/.exec(line)?.[1] ?? [])
    .map((words) => execFileSync('sh', ['-fc', `printf '%s\\n' ${words}`], { encoding: 'utf8' }))
    .map((words) => words.split('\n').filter(Boolean));
}

const inAllPages = (find) => pages.flatMap((page) => find(page).map((found) => [page, found]));

test.for(inAllPages(callsIn))('%s: the command takes %j', ([, args]) => {
  const [name, ...rest] = args[0] && !args[0].startsWith('-') ? args : ['demo', ...args];
  const action = vi.fn();
  COMMANDS[name]().exitOverride().action(action).parse(rest, { from: 'user' });
  expect(action).toHaveBeenCalledOnce();
  expect(rest.filter((word) => word.startsWith('docs/') && !existsSync(join(ROOT, word)))).toEqual([]);
});

test.for(inAllPages((page) => blocksOf(page, 'yaml')))(
  '%s: pipeline %# is valid',
  async ([, yaml], { rig, onTestFinished }) => {
    for (const [name, value] of Object.entries(VARIABLES)) vi.stubEnv(name, value);
    onTestFinished(() => vi.unstubAllEnvs());
    for (const name of ['readings.csv', 'split.ts', 'ca.pem']) rig.file(name, '');
    // A block that shows only some settings is given the rest.
    const rest = ['source: { kafka: sensor }', 'rule: { threshold: 30 }'].filter(
      (line) => !new RegExp(`^${line.split(' ')[0]}`, 'm').test(yaml),
    );
    await expect(loadPipelineFile(rig.file('shown.yaml', yaml + rest.join('\n')))).resolves.toHaveProperty('source');
  },
);

test.for(callsIn('README.md').map((args) => [args]))('the README runs: %j', async ([shown], { rig }) => {
  const readings = ['a,1700000000,35.5', 'b,1700000001,20.5', 'a,1700000002,31.5'];
  rig.file('readings.csv', ['id,time,value', ...readings, ''].join('\n'));
  if (shown.includes('--topic')) await rig.judge.send(await rig.topic('sensor'), readings);
  const args = shown.map((word, at) => {
    if (shown[at - 1] === '--brokers') return rig.brokers;
    return ['--topic', '--high', '--low'].includes(shown[at - 1]) ? rig.name(word) : word;
  });
  if (args[0] === 'split') {
    await rig.sidestream(args).output();
    expect(readFileSync(join(rig.folder, 'sides/low.csv'), 'utf8')).toBe(`id,time,value\n${readings[1]}\n`);
    return;
  }
  const instance = await rig.start(args.includes('--kafka') ? [...args, '--name', rig.name('demo')] : args);
  await instance.waitFor(({ totals }) => totals.bands.high > 0 && totals.bands.low > 0);
  expect((await instance.stop()).code).toBe(0);
});

/** As GitHub makes them from headings. */
const anchorsOf = (page) =>
  proseOf(page)
    .match(/(?<=^#+ ).*/gm)
    .map((heading) =>
      heading
        .toLowerCase()
        .replace(/[^\p{L}\d _-]/gu, '')
        .replaceAll(' ', '-'),
    );

test.for(pages)('%s: every relative link leads somewhere', (page) => {
  const links = proseOf(page).match(/(?<=\]\(| src(set)?=")(?!\w+:)[^)\s"]+/g) ?? [];
  const broken = links.filter((link) => {
    const [path, anchor] = link.split('#');
    const target = path ? join(dirname(page), path) : page;
    return !existsSync(join(ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor));
  });
  expect(broken).toEqual([]);
});
