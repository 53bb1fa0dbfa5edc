import { Backoff } from '../base/backoff.ts';
import { type ErrorKind, SidestreamError } from '../base/errors.ts';
import { errorName } from './kafkajs.ts';

export const Code = {
  unknownTopic: 3,
  leaderNotAvailable: 5,
  notLeader: 6,
  messageTooLarge: 10,
  coordinatorLoading: 14,
  coordinatorNotAvailable: 15,
  notCoordinator: 16,
  invalidTopic: 17,
  recordListTooLarge: 18,
  unknownMember: 25,
  invalidSessionTimeout: 26,
  rebalancing: 27,
  topicRefused: 29,
  groupRefused: 30,
  clusterRefused: 31,
  invalidTimestamp: 32,
  unsupportedMechanism: 33,
  illegalSaslState: 34,
  topicExists: 36,
  invalidConfig: 40,
  policyViolation: 44,
  concurrentTransactions: 51,
  transactionRefused: 53,
  operationNotAttempted: 55,
  loginRefused: 58,
  nameTaken: 82,
  invalidRecord: 87,
  unstableOffsets: 88,
} as const;

const TOPIC_RIGHTS: Record<string, string> = {
  Fetch: 'Read',
  Produce: 'Write',
  AddPartitionsToTxn: 'Write',
  CreateTopics: 'Create',
};

type Explanation = [kind: ErrorKind, code: string, message: string];

const missingRight = (operation: string, resource: string): Explanation => [
  'fatal',
  'not_authorized',
  `Kafka refuses this user. Grant it ${operation} on ${resource}.`,
];

/** Errors that end by themselves, or with a new start from the last commit. The numbers are those of Kafka's protocol guide. */
const PASSING = new Set(
  Object.values({
    leadersAndReplicas: [5, 6, 7, 8, 9, 11, 13, 19, 20, 38, 41, 56, 72, 74, 75, 77, 78, 89, 100, 103],
    positions: [1, 88],
    membership: [14, 16, 22, 25, 79],
    transactions: [45, 46, 47, 48, 49, 51, 52, 55, 59, 90, 120],
  }).flat(),
);

/** Any other error is given this long, since a broker in trouble may answer with anything. */
const PATIENCE_MS = 60_000;
const streaks = new Map<string, { since: number; last: number }>();

/** Whether an error has kept coming, without a long break, for all that time. */
function hasLasted(error: string): boolean {
  const now = performance.now();
  for (const [key, { last }] of streaks) if (now - last > PATIENCE_MS / 2) streaks.delete(key);
  const since = streaks.get(error)?.since ?? now;
  streaks.set(error, { since, last: now });
  return now - since > PATIENCE_MS;
}

function explainOther(api: string, code: number, subject: string): Explanation {
  const answer = `Kafka answered ${api} for ${subject} with error ${code} (${errorName(code)})`;
  return PASSING.has(code) || !hasLasted(answer)
    ? ['transient', 'broker_error', `${answer}. If this lasts, check the brokers.`]
    : [
        'fatal',
        'broker_error',
        `${answer} for a minute. Look for the cause in the brokers' logs, and start again; nothing is lost.`,
      ];
}

function explain(api: string, code: number, subject: string): Explanation {
  switch (code) {
    case Code.topicRefused:
    case Code.clusterRefused:
      return missingRight(TOPIC_RIGHTS[api] ?? 'Describe', `topic ${subject}`);
    case Code.groupRefused:
      return missingRight('Read', `group ${subject}`);
    case Code.transactionRefused:
      return missingRight('Write', `transactional id ${subject}`);
    case Code.unknownTopic:
      return ['transient', 'topic_missing', `Topic ${subject} does not exist. Create it, or check its name.`];
    case Code.rebalancing:
      return ['transient', 'rebalancing', 'The workers are sharing out the partitions again.'];
    case Code.nameTaken:
      return [
        'fatal',
        'name_taken',
        "Another instance has taken this worker's name. Give each instance a state folder of its own, not a copy.",
      ];
    case Code.messageTooLarge:
    case Code.recordListTooLarge:
      return [
        'fatal',
        'record_too_large',
        `A record is too large for topic ${subject}. Raise the topic's max.message.bytes and start again; nothing is lost.`,
      ];
    case Code.invalidRecord:
      return [
        'fatal',
        'record_refused',
        `Topic ${subject} refused a record. A compacted topic takes only records with a key: choose another topic.`,
      ];
    case Code.invalidTopic:
      return ['fatal', 'invalid_topic', `Kafka does not accept the topic name ${subject}. Choose another.`];
    case Code.invalidSessionTimeout:
      return ['fatal', 'session_timeout', "Set the brokers' group.min.session.timeout.ms to 6000 or less."];
    case Code.coordinatorNotAvailable:
      return [
        'transient',
        'coordinator_unavailable',
        'Kafka has no coordinator for groups or transactions. If this lasts, check that there are as many brokers as ' +
          'offsets.topic.replication.factor and transaction.state.log.replication.factor ask for.',
      ];
    default:
      return explainOther(api, code, subject);
  }
}

export class BrokerError extends SidestreamError {
  constructor(
    api: string,
    readonly errorCode: number,
    /** The topic, group or transactional id that the request was about. */
    subject: string,
  ) {
    super(...explain(api, errorCode, subject));
  }
}

export function check(api: string, errorCode: number, subject: string): void {
  if (errorCode !== 0) throw new BrokerError(api, errorCode, subject);
}

export const hasCode = (error: unknown, ...codes: number[]): boolean =>
  error instanceof BrokerError && codes.includes(error.errorCode);

/** Retries a call that fails with one of `codes`. Waits are short, since most such errors last only milliseconds. */
export async function retryOn<Result>(codes: number[], call: () => Promise<Result>, forMs = 5000): Promise<Result> {
  const deadline = performance.now() + forMs;
  for (const backoff = new Backoff(2, 20); ; await backoff.wait()) {
    try {
      return await call();
    } catch (error) {
      if (!hasCode(error, ...codes) || performance.now() > deadline) throw error;
    }
  }
}
