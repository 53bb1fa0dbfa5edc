import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { BrokerError } from './broker-error.ts';

beforeEach(() => void vi.useFakeTimers({ toFake: ['performance'] }));
afterEach(() => void vi.useRealTimers());

/** The last of a row of equal answers. */
function after(seconds: number, code: number, everySeconds = 1): BrokerError {
  for (let passed = 0; passed < seconds; passed += everySeconds) {
    new BrokerError('Produce', code, `topic-${seconds}-${everySeconds}`);
    vi.advanceTimersByTime(everySeconds * 1000);
  }
  return new BrokerError('Produce', code, `topic-${seconds}-${everySeconds}`);
}

test.each([
  [-1, 'UNKNOWN'],
  [42, 'INVALID_REQUEST'],
  [43, 'UNSUPPORTED_FOR_MESSAGE_FORMAT'],
  [50, 'INVALID_TRANSACTION_TIMEOUT'],
  [999, 'UNKNOWN'],
])('error %i is tried again for a minute, and no longer', (code, name) => {
  expect(after(59, code).kind).toBe('transient');
  expect(after(61, code)).toMatchObject({ kind: 'fatal', message: expect.stringContaining(`${code} (${name})`) });
  expect(after(600, code, 100).kind).toBe('transient');
});

test.each([3, 5, 6, 15, 19, 22, 25, 27, 47, 74, 88, 90])('error %i is tried again for as long as it takes', (code) => {
  expect(after(600, code).kind).toBe('transient');
});
