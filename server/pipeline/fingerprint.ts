import type { PipelineConfig } from '../../shared/pipeline.ts';
import { sourceKindOf, sourceNameOf } from '../../shared/pipeline-parts.ts';
import { SidestreamError } from '../core/errors.ts';
import type { Job } from '../state/rule-log.ts';

type Fingerprint = Job['fingerprint'];

/** Addresses that may hold a secret, and that may move without changing what is written. */
const withoutAddresses = (key: string, value: unknown) => (key === 'webhook' || key === 'registry' ? true : value);

/** The settings that decide what is written where. The rule is not among them: it has revisions. */
export function fingerprintOf({ source, read, rule, process, outputs }: PipelineConfig): Fingerprint {
  const { unit: _onlyShown, ...reading } = read;
  const kind = sourceKindOf(source).replace('kafka', 'topic');
  const count = 'generator' in source && source.count ? ` (${source.count} readings)` : '';
  const settings: [string, unknown][] = [
    ['source', `${kind} ${sourceNameOf(source)}${count}`],
    ['the number of bands', rule.bands.length],
    ['process', process],
    ...Object.entries(reading).map(([name, value]): [string, unknown] => [
      `read.${name}`,
      withoutAddresses(name, value),
    ]),
    ...Object.entries(outputs).flatMap(([output, { takes, shape, to }]): [string, unknown][] => [
      [`outputs.${output}.takes`, takes],
      [`outputs.${output}.shape`, shape],
      [`outputs.${output}.to`, to],
    ]),
  ];
  return Object.fromEntries(
    settings
      .filter(([, value]) => value !== undefined)
      .map(([name, value]) => [name, typeof value === 'string' ? value : JSON.stringify(value, withoutAddresses)]),
  );
}

export const differences = (saved: Fingerprint, given: Fingerprint): string[] =>
  Object.keys({ ...saved, ...given }).filter((name) => saved[name] !== given[name]);

/** Refuses a job that differs from the one saved under its name, unless it is to be resumed and can be. */
export function checkFingerprint(name: string, saved: Fingerprint, given: Fingerprint, resume: boolean): void {
  const differing = differences(saved, given);
  const canResume = !differing.includes('the number of bands');
  if (differing.length === 0 || (resume && canResume)) return;
  const lines = [
    `The name ${name} is saved for a different pipeline:`,
    ...differing.map(
      (setting) => `  ${setting} was ${saved[setting] ?? 'not set'}, and is now ${given[setting] ?? 'not set'}`,
    ),
  ];
  const choices = {
    name: 'run this as a pipeline of its own',
    ...(canResume && { resume: 'go on from the saved positions, with the saved rule' }),
    reset: 'forget positions and rule, and start afresh',
  };
  throw new SidestreamError('usage', 'pipeline_changed', lines.join('\n'), { choices });
}
