// A suggestion as the command prints it.

import { Document, isMap } from 'yaml';
import { durationMs } from '../../../shared/duration.ts';
import { formatCount, formatCountOf, formatDuration, UNKNOWN } from '../../../shared/format.ts';
import type { Suggestion } from '../../../shared/tuning.ts';
import type { Watch } from '../../../shared/watch-schema.ts';

/** `Below 54 for 4 h; clear above 56` */
function describeWatch({ above, below, deadband, hold }: Watch): string {
  const given = (above ?? below)!;
  const limit = typeof given === 'number' ? given : Object.values(given)[0]!;
  const [side, back, sign] = above === undefined ? ['Below', 'above', 1] : ['Above', 'below', -1];
  const lasting = durationMs(hold) > 0 ? ` for ${formatDuration(durationMs(hold))}` : '';
  const clears = deadband > 0 ? `; clear ${back} ${Number((limit + sign * deadband).toPrecision(12))}` : '';
  return `${side} ${limit}${lasting}${clears}`;
}

/** Without the settings that are as by default. */
export function yamlOf({ deadband, hold, ...test }: Watch): string {
  const watch = { ...test, ...(deadband > 0 && { deadband }), ...(durationMs(hold) > 0 && { hold }) };
  const document = new Document({ rule: { watch } });
  const node = document.getIn(['rule', 'watch']);
  if (isMap(node)) node.flow = true;
  return document.toString({ lineWidth: 0 });
}

export function reportOf({ candidates, leftOut: { of }, message, covered, separates }: Suggestion): string {
  const delayOf = (delay: number) => (covered.timed ? formatDuration(delay) : formatCountOf(Math.round(delay), 'row'));
  const header = of > 0 ? ['', 'Watch', 'Caught', 'False alarms', 'Delay'] : ['', 'Watch', 'Alarms'];
  const rows = candidates.map(({ watch, caught, falseAlarms, delayMs }, index) => [
    index > 0 ? '' : separates === false ? 'Closest' : 'Recommended',
    describeWatch(watch),
    ...(of > 0
      ? [`${caught} of ${of}`, formatCount(falseAlarms), delayMs === null ? UNKNOWN : delayOf(delayMs)]
      : [formatCount(falseAlarms)]),
  ]);
  const table = [header, ...rows];
  const widths = header.map((_, at) => Math.max(...table.map((row) => row[at]!.length)));
  const lines = table.map((row) => row.map((cell, at) => cell[at < 2 ? 'padEnd' : 'padStart'](widths[at]!)).join('  '));
  const span = covered.timed ? ` over ${formatDuration(covered.to! - covered.from!)}` : '';
  const paste = separates === false ? [] : yamlOf(candidates[0]!.watch).trimEnd();
  return [formatCountOf(covered.readings, 'reading') + span, lines.join('\n'), message, paste].flat().join('\n\n');
}
