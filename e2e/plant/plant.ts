// A plant of 300 devices with nine planted faults, and the one pipeline that watches it.
import { join } from 'node:path';
import type { PipelineInput } from '../../shared/pipeline.ts';
import type { Rig } from '../support/rig.ts';

const GENERATOR = join(import.meta.dirname, 'plant.py');

export const PLANT_READ = { key: 'device', time: 'ts', value: 'temperature', group: 'type', unit: '°C' };

export const PLANT_RULE = {
  threshold: 30,
  groups: { freezer: -15, chiller: 8, pump: 80 },
  watch: [
    { name: 'too-warm', band: 'high', hold: '45m', deadband: 1, unless: 'doorOpen' },
    { name: 'too-cold', below: { freezer: -28, chiller: 1 }, hold: '10m' },
    { name: 'overheating', above: { pump: 90 }, hold: '2m', severity: 'critical' },
    { name: 'humid', value: 'humidity', above: 85, hold: '10m' },
    { name: 'battery', value: 'battery', below: 15, deadband: 2 },
    { name: 'door', when: 'doorOpen', hold: '30m' },
    { name: 'silent', silent: '5m', severity: 'critical' },
    { name: 'stuck', stuck: '1h' },
  ],
} satisfies PipelineInput['rule'];

/** As a pipeline file has it, with a topic for the events. */
export function plantPipeline(
  name: string,
  topics: Record<'source' | 'high' | 'low' | 'events', string>,
  rule: PipelineInput['rule'] = PLANT_RULE,
): PipelineInput {
  const outputs = {
    high: { takes: 'high', main: true, to: [{ kafka: topics.high }] },
    low: { takes: 'low', to: [{ kafka: topics.low }] },
    events: { takes: 'episodes', to: [{ kafka: topics.events }] },
  };
  return { name, source: { kafka: topics.source }, read: PLANT_READ, rule, outputs };
}

/** The watch that must find each of the generator's faults. */
const FINDERS: Record<string, string> = {
  compressor: 'too-warm',
  'too-cold': 'too-cold',
  silent: 'silent',
  stuck: 'stuck',
  battery: 'battery',
  door: 'door',
  freezes: 'too-cold',
  humid: 'humid',
  overheats: 'overheating',
};

export interface PlantOptions {
  /** Half a day holds all faults. */
  days?: number;
  seed?: number;
  /** In epoch seconds. */
  end?: number;
  /** An awk program that the lines pass through. */
  edit?: string;
}

/** Writes the plant's readings, keyed by device, and gives its faults. */
export async function loadPlant(rig: Rig, topic: string, options: PlantOptions = {}) {
  const { days = 0.5, seed = 1, end = Math.floor(Date.now() / 1000), edit = '1' } = options;
  const script = 'python3 "$0" "$1" "$2" "$3" 2>&3 | awk "$4" | kcat -b "$5" -P -z lz4 -K "\t" -t "$6"';
  const args = [GENERATOR, days, seed, end, edit, rig.brokers, topic];
  // The generator lists its faults on stderr.
  const listed = await rig.spawn('bash', ['-c', `set -o pipefail; exec 3>&1; ${script}`, ...args]).output();
  return listed
    .trim()
    .split('\n')
    .map((line) => line.split(' '))
    .map(([key, fault]) => ({ key: key!, watch: FINDERS[fault!]! }));
}
