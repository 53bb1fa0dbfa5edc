import type { OutputInfo, PipelineInfo } from '../../shared/status.ts';

const SINKS: Record<string, string> = {
  kafka: 'topic ',
  file: 'file ',
  webhook: 'webhook ',
  alertmanager: 'Alertmanager ',
};

export const roleText = ({ main }: OutputInfo) => (main ? 'main output' : 'side output');

export function sinksText(outputs: OutputInfo[]): string {
  const names = outputs.flatMap(({ sinks }) =>
    sinks.map(({ kind, name }) => (kind === 'console' ? 'console' : (SINKS[kind] ?? `${kind} `) + name)),
  );
  return [...new Set(names)].join(', ');
}

/** Where the records go that these outputs take, of which one with a condition gets only some. */
export function destinationsText(outputs: OutputInfo[]): string {
  const ofAll = sinksText(outputs.filter(({ where }) => where === undefined));
  const ofSome = sinksText(outputs.filter(({ where }) => where !== undefined));
  return [ofAll, ofSome && `${ofSome} (some)`].filter(Boolean).join(', ');
}

export const onlyWatches = ({ outputs }: PipelineInfo) => outputs.every(({ sinks }) => sinks.length === 0);
