import type { Connection } from '../../shared/connection.ts';
import type { Journal, JournalListener } from './journal.ts';
import { TopicTail } from './topic-tail.ts';

/** Written outside transactions, because an open one would hide a new rule for as long as it lasts. */
export function openKafkaJournal(connection: Connection, topic: string, listener: JournalListener): Journal {
  const tail = new TopicTail(connection, topic, Number.POSITIVE_INFINITY, {
    record: ({ value }) => listener.line(value),
    failed: (error) => listener.failed(error),
  });
  return {
    append: async (line) => tail.reach(await tail.append([{ key: null, value: line }])),
    catchUp: () => tail.catchUp(),
    close: async () => tail.close(),
  };
}
