import { expect, test } from 'vitest';
import { formOf } from '../watches/watch-form.ts';
import { placed } from './suggested-watch.ts';

const watchOf = (settings) => ({ deadband: 0, hold: '0s', ...settings });
const FREEZER = watchOf({ above: { freezer: -9 } });

test.for([
  [{ band: 'high' }, true],
  [{ above: 30 }, true],
  [{ silent: '5m' }, true],
  [{ below: { freezer: -28, chiller: 1 } }, true],
  [{ value: 'humidity', above: { chiller: 85 } }, true],
  [{ below: { freezer: -28 } }, false],
])("a group's suggestion never stops %j from watching other groups", ([settings, isSeparate]) => {
  expect(placed(FREEZER, formOf(watchOf(settings)), false)).toEqual({ watch: FREEZER, isSeparate });
});

test("a group's suggestion joins the limits of other groups, and replaces a new watch that has none", () => {
  const watch = watchOf({ above: { freezer: -9, pump: 90 } });
  const limited = formOf(watchOf({ above: { freezer: -15, pump: 90 } }));
  expect(placed(FREEZER, limited, false)).toEqual({ watch, isSeparate: false });
  expect(placed(FREEZER, formOf(watchOf({ band: 'high' })), true)).toEqual({ watch: FREEZER, isSeparate: false });
});
