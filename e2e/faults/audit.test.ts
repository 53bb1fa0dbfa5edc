import { expect, test } from 'vitest';
import { auditEvents, NO_EVENT_FLAWS } from '../plant/by-hand.ts';
import { audit, NO_FLAWS } from './audit.ts';

const source = [25, 35, 35, 45].map((temperature, offset) => ({
  partition: 0,
  offset,
  value: JSON.stringify({ ts: offset, temperature }),
}));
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
  [{ invented: 1 }, [b, d, { ...d, value: '{"ts":9,"temperature":50}' }], [a, c]],
  [{ wrongSide: 1 }, [b, c, d], [a]],
  [{ outOfOrder: 1 }, [d, b], [a, c]],
])('the audit finds %o', ([flaws, high, low]) => {
  expect(audit(source, { high, low }, revisions)).toEqual({ ...NO_FLAWS, ...flaws });
});

const opened = { id: 'p:0:0:warm', event: 'opened', start: 0 };
const closed = { ...opened, event: 'closed', durationMs: 5 };
const [other, longer] = [
  { ...opened, id: 'p:0:1:warm' },
  { ...closed, durationMs: 6 },
];

test.for([
  [{}, [opened, closed]],
  [{ missing: [closed] }, [opened]],
  [{ repeated: [opened] }, [opened, opened, closed]],
  [{ invented: [other] }, [opened, closed, other]],
  [{ wrong: [{ event: longer, expected: closed }] }, [opened, longer]],
  [{ outOfOrder: [opened] }, [closed, opened]],
])('the audit of events finds flaw %#', ([flaws, written]) => {
  expect(auditEvents(written, [opened, closed])).toEqual({ ...NO_EVENT_FLAWS, ...flaws });
});
