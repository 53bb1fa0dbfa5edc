import { kindOf } from '../../shared/watch.ts';
import type { Watch } from '../../shared/watch-schema.ts';
import type { GroupLimit, WatchForm } from '../watches/watch-form.ts';

/**
 * What trying a suggestion makes of the watch that is being tuned. One for a group joins the limits that the watch has for
 * others. Where it cannot, as with a band or one limit for all, it is a watch of its own, so that the others stay watched.
 */
export function placed(suggested: Watch, form: WatchForm, isNew: boolean): { watch: Watch; isSeparate: boolean } {
  const side = kindOf(suggested) as 'above' | 'below';
  const own = suggested[side];
  if (typeof own !== 'object') return { watch: suggested, isSeparate: false };
  if (!Array.isArray(form.limit)) return { watch: suggested, isSeparate: !isNew };
  const others = form.limit.filter(([group]) => !Object.hasOwn(own, group));
  const fits = side === form.kind && suggested.value === form.field && others.every(isNumber);
  return fits
    ? { watch: { ...suggested, [side]: { ...Object.fromEntries(form.limit), ...own } }, isSeparate: false }
    : { watch: suggested, isSeparate: others.length > 0 };
}

const isNumber = ([, limit]: GroupLimit) => typeof limit === 'number';
