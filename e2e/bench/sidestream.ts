import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { MAIN } from '../../scripts/set-up.js';
import type { PipelineInput } from '../../shared/pipeline.ts';
import type { Child } from '../support/child.ts';
import { Instance } from '../support/instance.ts';
import type { Rig } from '../support/rig.ts';
import type { Bench } from './bench.ts';
import { FIELDS, type Input } from './inputs.ts';
import { type Outputs, THRESHOLD } from './outputs.ts';

/** How a pipeline differs from the plain split. */
export interface Work extends Pick<PipelineInput, 'read' | 'process'> {
  /** Tells the pipelines of one run apart. */
  name?: string;
  rule?: Partial<PipelineInput['rule']>;
  shapes?: { high: string; low: string };
  /** The condition on both sides. */
  where?: string;
  writesEvents?: boolean;
}

/** The built command. It runs in the caller's folder, so that profiles outlast the run. */
export function spawnSidestream(bench: Bench, rig: Rig, args: (string | number)[]): Child {
  return rig.spawn(process.execPath, [...bench.options.node, MAIN, ...args], { cwd: process.env.INIT_CWD ?? '.' });
}

/** The command with a new state folder, as soon as its dashboard serves. */
export async function serve(bench: Bench, rig: Rig, args: (string | number)[]): Promise<Instance> {
  const child = spawnSidestream(bench, rig, [...args, '--state', join(rig.folder, 'state'), '--port', 0]);
  // An instance looks for the address too seldom for a start-up time.
  while (child.isRunning && !child.stdout.includes('Dashboard: ')) await sleep(2);
  return new Instance(() => child).restart();
}

/** Writes a pipeline file for Kafka to Kafka under a new name, on default settings. */
export function splitPipeline(rig: Rig, input: Input, outputs: Outputs, work: Work = {}) {
  const output = (band: 'high' | 'low') => ({
    takes: work.process ? undefined : band,
    where: work.where,
    main: band === 'high',
    shape: work.shapes?.[band],
    to: [{ kafka: outputs[band] }],
  });
  const pipeline: PipelineInput = {
    name: rig.name(work.name ?? 'bench'),
    source: { kafka: input.topic },
    read: { ...FIELDS[input.format], ...work.read },
    rule: { threshold: THRESHOLD, ...work.rule },
    process: work.process,
    outputs: {
      high: output('high'),
      low: output('low'),
      rejected: { takes: 'rejected', to: [{ kafka: outputs.rejected }] },
      ...(work.writesEvents && { events: { takes: 'episodes', to: [{ kafka: outputs.events }] } }),
    },
  };
  return { name: pipeline.name, file: rig.file(`${pipeline.name}.yaml`, JSON.stringify(pipeline, null, 2)) };
}

export const startSplit = (bench: Bench, rig: Rig, input: Input, outputs: Outputs, work?: Work): Promise<Instance> =>
  serve(bench, rig, ['run', splitPipeline(rig, input, outputs, work).file]);

export const untilCommitted = (instance: Instance, { count }: Input) =>
  instance.waitFor(({ totals }) => totals.in >= count);

export const untilRunning = (instance: Instance) => instance.waitFor(({ state }) => state === 'running');
