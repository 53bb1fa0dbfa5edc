import { expect, test } from 'vitest';
import { audit, NO_FLAWS } from './audit.ts';

const source = [25, 35, 35, 45].map((value, offset) => ({ partition: 0, offset, value: `key,${offset},${value}` }));
const [a, b, c, d] = source;
const revisions = [
  { threshold: 30, cutovers: [{ partition: 0, offset: 0 }] },
  { threshold: 10, cutovers: [] },
  { threshold: 40, cutovers: [{ partition: 0, offset: 2 }] },
];

test.for([
  [{}, [b, d], [a, c]],
  [{ missing: 1 }, [b], [a, c]],
  [{ repeated: 1 }, [b, d], [a, c, c]],
  [{ invented: 1 }, [b, d, { ...d, value: 'key,9,50' }], [a, c]],
  [{ wrongSide: 1 }, [b, c, d], [a]],
  [{ outOfOrder: 1 }, [d, b], [a, c]],
])('the audit finds %o', ([flaws, high, low]) => {
  expect(audit(source, { high, low }, revisions)).toEqual({ ...NO_FLAWS, ...flaws });
});
