import { formatCount, formatCountOf } from './format.ts';
import type { SampleSummary } from './setup.ts';
import { formatZonedTime } from './zoned-time.ts';

/** How many keys and what span of time a sample has, so that a wrong key or time shows at once. */
export function describeFound(summary: SampleSummary, zone: string | undefined): string {
  const { isWhole, keys, span, untimed, rejected } = summary;
  const records = formatCountOf(summary.in, 'record');
  const found = [
    keys > 0 ? formatCountOf(keys, 'key') : 'no key',
    span ? `times from ${formatZonedTime(span.from, zone)} to ${formatZonedTime(span.to, zone)}` : 'no times',
    untimed > 0 && `${formatCount(untimed)} whose time cannot be read`,
    rejected > 0 && `${formatCount(rejected)} rejected`,
  ];
  const covered = isWhole ? `the input's ${records}` : `a sample of ${records}`;
  return `In ${covered}: ${found.filter(Boolean).join(', ')}`;
}
