// A suggestion as the command prints it.

import { formatCount, formatCountOf, formatDuration } from '../../../shared/format.ts';
import type { Suggestion } from '../../../shared/tuning.ts';
import { delayText, isDoubtful, watchText } from '../../../shared/watch-text.ts';
import { ruleYamlOf } from '../../runtime/rule-yaml.ts';

export function reportOf(suggestion: Suggestion): string {
  const { candidates, leftOut, message, covered, separates } = suggestion;
  const { of } = leftOut;
  const header = of > 0 ? ['', 'Watch', 'Caught', 'False alarms', 'Delay'] : ['', 'Watch', 'Alarms'];
  const rows = candidates.map(({ watch, caught, falseAlarms, delayMs }, index) => [
    index > 0 ? '' : isDoubtful(suggestion) ? 'Closest' : 'Recommended',
    watchText(watch),
    ...(of > 0
      ? [`${caught} of ${of}`, formatCount(falseAlarms), delayText(delayMs, covered.timed)]
      : [formatCount(falseAlarms)]),
  ]);
  const table = [header, ...rows];
  const widths = header.map((_, at) => Math.max(...table.map((row) => row[at]!.length)));
  const lines = table.map((row) => row.map((cell, at) => cell[at < 2 ? 'padEnd' : 'padStart'](widths[at]!)).join('  '));
  const span = covered.timed ? ` over ${formatDuration(covered.to! - covered.from!)}` : '';
  const paste = separates === false ? [] : ruleYamlOf({ watch: candidates[0]!.watch }).trimEnd();
  return [formatCountOf(covered.readings, 'reading') + span, lines.join('\n'), message, paste].flat().join('\n\n');
}
