import { expect, test } from 'vitest';
import { checkPipeline } from '../../runtime/plan/check.ts';
import { planOf } from '../../runtime/plan/resolve.ts';
import { GeneratorControls, MAX_DEMO_ACTIONS } from './controls.ts';

function controlsOf(settings) {
  const steered = [];
  const controls = new GeneratorControls(
    planOf(checkPipeline({ name: 'p', rule: { threshold: 30 }, ...settings }, '.')),
  );
  return { steered, rate: controls.rate(undefined), steer: () => steered.push(controls.admit(true)) };
}

test.each([
  { source: { kafka: 'sensor' }, brokers: ['127.0.0.1:1'] },
  { source: { generator: 'sensors', count: 100 } },
  { source: { generator: 'plant' } },
  { source: { generator: 'sensors' }, outputs: { high: { takes: 'high', to: ['console'] } } },
])('%j cannot be steered', (settings) => {
  const { steered, rate, steer } = controlsOf(settings);
  expect(steer).toThrow('Only an endless generator');
  expect([steered, rate]).toEqual([[], undefined]);
});

test('a watched generator takes a bounded number of actions', () => {
  const { steered, rate, steer } = controlsOf({ source: { generator: 'stocks' } });
  for (let count = 0; count < MAX_DEMO_ACTIONS; count++) steer();
  expect(steer).toThrow('Start it again');
  expect([steered.length, rate]).toEqual([MAX_DEMO_ACTIONS, 12]);
});
