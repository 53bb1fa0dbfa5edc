import { defineConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';

/**
 * Vitest starts the largest files first, but `faults` is small and the slowest, and would run alone at the end.
 * The files that follow it spend much of their time waiting, which leaves the processor to its three brokers.
 */
const FIRST = [
  'e2e/faults/faults.test.ts',
  'e2e/kafka/warnings.test.ts',
  'e2e/kafka/one-owner.test.ts',
  'e2e/faults/silence.test.ts',
  'e2e/kafka/setup.test.ts',
  'e2e/kafka/file-sinks.test.ts',
  'e2e/kafka/lost-state.test.ts',
];

class SlowFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const first = FIRST.flatMap((path) => files.filter(({ moduleId }) => moduleId.endsWith(path)));
    return [...new Set([...first, ...(await super.sort(files))])];
  }
}

export default defineConfig({
  test: {
    sequence: { sequencer: SlowFirst },
    projects: [
      { test: { name: 'unit', include: ['{shared,server,client}/**/*.test.ts'], maxWorkers: 2, testTimeout: 60_000 } },
      {
        test: {
          name: 'kafka',
          include: ['e2e/{kafka,faults}/**/*.test.ts'],
          globalSetup: 'e2e/support/global-setup.ts',
          // A Kafka test waits for much of its time, but runs several processes. More would starve a small machine.
          maxWorkers: 3,
          sequence: { groupOrder: 1 },
          // So that a worker keeps its judge, a Java process, from one file to the next.
          isolate: false,
          testTimeout: 180_000,
          hookTimeout: 180_000,
          expect: { poll: { timeout: 60_000 } },
        },
      },
    ],
  },
});
