import { createHash } from 'node:crypto';
import type { SinkConfig } from '../../../shared/pipeline.ts';
import { hasOnlyReceivers, isReceiver, type Plan } from '../../model/plan.ts';
import type { Job } from '../../state/rule-log.ts';

type Fingerprint = Job['fingerprint'];

/** Addresses that may hold a secret, and that may move without changing what is written. */
const withoutAddresses = (key: string, value: unknown) => (key === 'webhook' || key === 'registry' ? true : value);

/** Keeps only a receiver's kind, as its address and headers may hold a secret. */
const withoutSecrets = (sink: SinkConfig) =>
  !isReceiver(sink) ? sink : { ['webhook' in sink ? 'webhook' : 'alertmanager']: true };

/** The settings that decide what is written where. The rule is not among them: it has revisions. */
export function fingerprintOf({ traits, read, rule, process, outputs }: Plan): Fingerprint {
  const { unit: _onlyShown, ...reading } = read;
  const settings: [string, unknown][] = [
    ['source', traits.identity],
    ['the number of bands', rule.bands.length],
    ['process', process],
    ...Object.entries(reading).map(([name, value]): [string, unknown] => [
      `read.${name}`,
      withoutAddresses(name, value),
    ]),
    ...Object.entries(outputs).flatMap(([name, output]): [string, unknown][] => [
      [`outputs.${name}.takes`, output.takes],
      [`outputs.${name}.where`, output.where],
      // The shape of messages may hold a secret, and changes no record.
      [`outputs.${name}.shape`, hasOnlyReceivers(output) ? undefined : output.shape],
      [`outputs.${name}.to`, output.to.map(withoutSecrets)],
    ]),
  ];
  return Object.fromEntries(
    settings
      .filter(([, value]) => value !== undefined)
      .map(([name, value]) => [name, typeof value === 'string' ? value : JSON.stringify(value, withoutAddresses)]),
  );
}

/** An encoding that is added is no difference: a file's mark shows whether what was delivered still reads the same. */
export const differences = (saved: Fingerprint, given: Fingerprint): string[] =>
  Object.keys({ ...saved, ...given }).filter(
    (name) => saved[name] !== given[name] && (name in saved || name !== 'read.encoding'),
  );

/** Counts and cut-overs are by band, so nothing that is saved fits another number of them. */
export const canResume = (saved: Fingerprint, given: Fingerprint): boolean =>
  !differences(saved, given).includes('the number of bands');

export const describeDifferences = (saved: Fingerprint, given: Fingerprint): string[] =>
  differences(saved, given).map(
    (setting) => `  ${setting} was ${saved[setting] ?? 'not set'}, and is now ${given[setting] ?? 'not set'}`,
  );

/** The same for a pipeline under any name, which shows only in where rejected records go. */
export function digestOf(plan: Plan): string {
  const settings = Object.entries(fingerprintOf(plan)).filter(([name]) => !name.startsWith('outputs.rejected.'));
  return createHash('sha256').update(JSON.stringify(settings)).digest('hex').slice(0, 16);
}
