#!/usr/bin/env node
import { createRequire } from 'node:module';
import { Command, CommanderError } from 'commander';
import { failureOf, messageOf } from '../base/errors.ts';
import { checkCommand } from './check/command.ts';
import { demoCommand } from './demo/command.ts';
import { feedCommand } from './feed/command.ts';
import { runCommand } from './run.ts';
import { splitCommand } from './split/command.ts';
import { tuneCommand } from './tune/command.ts';

const { version } = createRequire(import.meta.url)('sidestream/package.json');

const EXIT = { done: 0, failure: 1, wrongCall: 2 };

const program = new Command('sidestream')
  .description('Split readings at a threshold, exactly once, and tune the threshold live in the browser.')
  .version(version)
  .showHelpAfterError('See --help for the options and some examples.')
  .exitOverride()
  .addHelpText(
    'after',
    `
Examples:
  sidestream                                             the demo; needs only Node
  sidestream run --brokers localhost:9092 --topic sensor --threshold 30
  sidestream run pipeline.yaml
  sidestream split readings.csv --threshold 30 --out sides
  sidestream tune readings.csv --incidents incidents.csv`,
  );

for (const command of [demoCommand(), runCommand(), splitCommand(), tuneCommand(), feedCommand(), checkCommand()]) {
  const isDefault = command.name() === 'demo';
  // A mistyped command arrives as the default command's argument, which then says so.
  program.addCommand(command.copyInheritedSettings(program).allowExcessArguments(isDefault), { isDefault });
  // So do the flags of `run`, when that word is forgotten.
  if (isDefault)
    command.showHelpAfterError(
      'For the demo, see sidestream demo --help. For your own topic or file, see sidestream run --help.',
    );
}

function exitCodeOf(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.done : EXIT.wrongCall;
  const { kind, code } = failureOf(error);
  process.stderr.write(`${code === 'internal' && error instanceof Error ? error.stack : messageOf(error)}\n`);
  return kind === 'usage' ? EXIT.wrongCall : EXIT.failure;
}

// A reader may leave early, as `head` does. The command still ends as it would have, with its own exit code.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', ({ code, message }: NodeJS.ErrnoException) => {
    if (code === 'EPIPE' || code === 'ECONNRESET' || stream.listenerCount('error') > 1) return;
    if (stream === process.stdout) process.stderr.write(`Standard output cannot be written: ${message}\n`);
    process.exit(EXIT.failure);
  });
}

const exitCode = await program.parseAsync().then(() => EXIT.done, exitCodeOf);
// Flushes both streams, which may be pipes, and then exits without waiting for sockets that are still closing.
process.stdout.write('', () => process.stderr.write('', () => process.exit(exitCode)));
