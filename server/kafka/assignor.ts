import type { JoinedMember } from './calls.ts';
import { MemberAssignment, MemberMetadata } from './kafkajs.ts';

/** What a member tells the leader. */
export interface Application {
  /** How many partitions it sees. A new count is new metadata, which makes Kafka rebalance. */
  partitions: number;
  /** The members that it last worked beside. */
  peers: string[];
  /** Whether one worker must have every partition, as when it writes files. */
  exclusive: boolean;
  /** Whether it had partitions last time. */
  incumbent: boolean;
}

/** What the leader tells a member. */
export interface Share {
  partitions: number[];
  /** How many partitions were shared out. */
  total: number;
  members: string[];
}

const toJson = (value: unknown) => Buffer.from(JSON.stringify(value));

// Both are wrapped in the standard consumer protocol, so that people's lag tools can show who owns what.
export const encodeApplication = (topic: string, application: Application): Buffer =>
  MemberMetadata.encode({ version: 0, topics: [topic], userData: toJson(application) });

export const decodeShare = (bytes: Buffer): Share => JSON.parse(MemberAssignment.decode(bytes).userData.toString());

/** The leader's work: every member's share, and the names of those that have gone since the last time. */
export function assign(topic: string, joined: JoinedMember[]) {
  const applicants = joined
    .map(({ memberId, groupInstanceId, memberMetadata }) => {
      const application: Application = JSON.parse(MemberMetadata.decode(memberMetadata).userData.toString());
      return { memberId, name: groupInstanceId, ...application };
    })
    .sort((a, b) => (a.name < b.name ? -1 : 1));
  const members = applicants.map(({ name }) => name);
  const total = Math.max(0, ...applicants.map(({ partitions }) => partitions));
  const owners = applicants.some(({ exclusive }) => exclusive)
    ? [applicants.find(({ incumbent }) => incumbent) ?? applicants[0]]
    : applicants;

  const groupAssignment = applicants.map((applicant) => {
    const all = Array.from({ length: total }, (_, partition) => partition);
    const partitions = all.filter((partition) => owners[partition % owners.length] === applicant);
    const userData = toJson({ partitions, total, members } satisfies Share);
    const memberAssignment = MemberAssignment.encode({ version: 0, assignment: { [topic]: partitions }, userData });
    return { memberId: applicant.memberId, memberAssignment };
  });
  const departed = [...new Set(applicants.flatMap(({ peers }) => peers))].filter((name) => !members.includes(name));
  return { groupAssignment, departed };
}
