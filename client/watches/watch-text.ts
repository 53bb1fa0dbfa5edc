// Changes to watches in words.
import { severityOf } from '../../shared/watch.ts';
import type { Watch } from '../../shared/watch-schema.ts';
import { watchText } from '../../shared/watch-text.ts';

export const nameText = (name: string | null | undefined) => name || 'the watch';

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
      if (form) return watch.name === undefined ? 'no name' : `name ${watch.name}`;
      return `${title(old!)} named ${watch.name ?? 'nothing'}`;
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
