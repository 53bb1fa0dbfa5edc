import { stockCall } from './kafkajs.ts';

interface Coded {
  errorCode: number;
}

export interface ProducerIdentity {
  transactionalId: string;
  producerId: string;
  producerEpoch: number;
}

export interface MemberIdentity {
  groupId: string;
  memberId: string;
  groupInstanceId: string;
  generationId: number;
}

export interface JoinedMember {
  memberId: string;
  groupInstanceId: string;
  memberMetadata: Buffer;
}

export const apiVersions = stockCall<
  void,
  { apiVersions: { apiKey: number; minVersion: number; maxVersion: number }[] }
>('ApiVersions', 1);

export const saslHandshake = stockCall<{ mechanism: string }, Coded & { enabledMechanisms: string[] }>(
  'SaslHandshake',
  1,
);

/** The bytes begin with their length, both ways. */
export const saslAuthenticate = stockCall<
  { authBytes: Buffer },
  Coded & { authBytes: Buffer; sessionLifetimeMs: string }
>('SaslAuthenticate', 1);

export const findCoordinator = stockCall<
  { groupId: string; coordinatorType: number },
  Coded & { coordinator: { host: string; port: number } }
>('GroupCoordinator', 2);

export const listOffsets = stockCall<
  { isolationLevel: number; topics: { topic: string; partitions: { partition: number; timestamp: number }[] }[] },
  { responses: { partitions: (Coded & { partition: number; offset: string })[] }[] }
>('ListOffsets', 3);

export const createTopics = stockCall<
  {
    topics: { topic: string; numPartitions: number; configEntries: { name: string; value: string }[] }[];
    validateOnly?: boolean;
  },
  { topicErrors: (Coded & { errorMessage: string | null })[] }
>('CreateTopics', 3);

export const describeConfigs = stockCall<
  { resources: { type: number; name: string; configNames: string[] }[] },
  { resources: (Coded & { configEntries: { configName: string; configValue: string; configSource: number }[] })[] }
>('DescribeConfigs', 2);

export const describeGroups = stockCall<
  { groupIds: string[] },
  { groups: (Coded & { members: { memberId: string; clientHost: string }[] })[] }
>('DescribeGroups', 2);

export const joinGroup = stockCall<
  Omit<MemberIdentity, 'generationId'> & {
    sessionTimeout: number;
    rebalanceTimeout: number;
    protocolType: string;
    groupProtocols: { name: string; metadata: Buffer }[];
  },
  Coded & { generationId: number; memberId: string; members: JoinedMember[] }
>('JoinGroup', 5);

export const syncGroup = stockCall<
  MemberIdentity & { groupAssignment: { memberId: string; memberAssignment: Buffer }[] },
  Coded & { memberAssignment: Buffer }
>('SyncGroup', 3);

export const heartbeat = stockCall<MemberIdentity & { groupGenerationId: number }, Coded>('Heartbeat', 3);

export const leaveGroup = stockCall<Omit<MemberIdentity, 'generationId'>, Coded>('LeaveGroup', 3);

export const initProducerId = stockCall<
  { transactionalId: string; transactionTimeout: number },
  Coded & Omit<ProducerIdentity, 'transactionalId'>
>('InitProducerId', 1);

export const addPartitionsToTxn = stockCall<
  ProducerIdentity & { topics: { topic: string; partitions: number[] }[] },
  { errors: { topic: string; partitionErrors: Coded[] }[] }
>('AddPartitionsToTxn', 1);

export const addOffsetsToTxn = stockCall<ProducerIdentity & { groupId: string }, Coded>('AddOffsetsToTxn', 1);

export const endTxn = stockCall<ProducerIdentity & { transactionResult: boolean }, Coded>('EndTxn', 1);
