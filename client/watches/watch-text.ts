// Watches in words.
import { durationMs } from '../../shared/duration.ts';
import { formatCountOf } from '../../shared/format.ts';
import { kindOf, severityOf } from '../../shared/watch.ts';
import type { Watch } from '../../shared/watch-schema.ts';
import { clearingValue, periodText } from './watch-form.ts';

const MAX_NAMED = 3;

export const nameText = (name: string | null | undefined) => name || 'the watch';

export const bandsText = (bands: string[]) => bands.join(' or ');

function limitsText(limit: NonNullable<Watch['above']>): string {
  if (typeof limit === 'number') return String(limit);
  const limits = Object.entries(limit).map(([group, value]) => `${value} (${group || 'no group'})`);
  return limits.length > MAX_NAMED ? `the limits of ${formatCountOf(limits.length, 'group')}` : limits.join(' or ');
}

/** A field's name is never capitalised, as it must be written the same in expressions. */
function testText(watch: Watch): string {
  const { band = [], when, value } = watch;
  const field = typeof value === 'number' ? `column ${value}` : value;
  const kind = kindOf(watch);
  if (kind === 'band') return `In ${bandsText([band].flat())}`;
  if (kind === 'when') return `When ${when}`;
  if (kind === 'silent') return 'No reading';
  if (kind === 'stuck') return `The same ${field ?? 'value'}`;
  return `${field ? `${field} ${kind}` : kind === 'above' ? 'Above' : 'Below'} ${limitsText(watch[kind]!)}`;
}

function clearingText(watch: Watch): string {
  const { above, below, deadband } = watch;
  const [limit, side] = [above ?? below, above === undefined ? 'above' : 'below'];
  if (limit === undefined) return `clear ${deadband} outside`;
  return typeof limit === 'number'
    ? `clear ${side} ${clearingValue(kindOf(watch), limit, deadband)}`
    : `clear ${deadband} ${side} the limit`;
}

/** Such as `Below 54 for 4 h; clear above 56`. */
export function watchText(watch: Watch): string {
  const { silent, stuck, hold, unless, deadband } = watch;
  const period = silent ?? stuck ?? hold;
  return [
    testText(watch),
    durationMs(period) > 0 && ` for ${periodText(period)}`,
    unless !== undefined && `, unless ${unless}`,
    deadband > 0 && `; ${clearingText(watch)}`,
  ]
    .filter(Boolean)
    .join('');
}

const wholeText = (watch: Watch) => watchText(watch) + (severityOf(watch) === 'critical' ? '; critical' : '');

/** Where there are too many groups to name, a change may not show in `wholeText`. */
const settingsOf = (watch: Watch) => wholeText(watch) + JSON.stringify(watch.above ?? watch.below);

/** A text for each watch that differs. The `brief` form fits a button. */
export function watchChanges(before: Watch[], after: Watch[], form?: 'brief'): string[] {
  const gone = before.filter(({ name }) => !after.some((other) => other.name === name));
  const title = ({ name }: Watch) => (name === undefined ? 'the watch' : `watch ${name}`);
  const changed = after.flatMap((watch) => {
    const was = before.find(({ name }) => name === watch.name);
    if (was) {
      if (settingsOf(was) === settingsOf(watch)) return [];
      const [from, to] = [wholeText(was), wholeText(watch)];
      if (form) return title(watch);
      return from === to ? `limits of ${title(watch)}` : `${title(watch)} “${from}” → “${to}”`;
    }
    const renamed = gone.findIndex((other) => settingsOf(other) === settingsOf(watch));
    if (renamed >= 0) {
      const [old] = gone.splice(renamed, 1);
      return form ? `name ${watch.name}` : `${title(old!)} named ${watch.name ?? 'nothing'}`;
    }
    const added = `new watch${watch.name === undefined ? '' : ` ${watch.name}`}`;
    return form ? added : `${added} “${wholeText(watch)}”`;
  });
  const removed = gone.map((watch) =>
    form ? `removal of ${nameText(watch.name)}` : `${title(watch)} “${wholeText(watch)}” removed`,
  );
  const all = [...changed, ...removed];
  return form && all.length > 1 ? [`${all.length} watch changes`] : all;
}
