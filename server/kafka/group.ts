// A consumer group as seen from outside.
import { Code, check, retryOn } from './broker-error.ts';
import { describeGroups } from './calls.ts';
import type { Cluster } from './cluster.ts';
import { fetchOffsets, type GroupOffset } from './own-calls.ts';

const MOVING = [Code.coordinatorLoading, Code.notCoordinator, Code.coordinatorNotAvailable];
/** A static member's id is its name, a dash and a UUID. */
const ID_SUFFIX = /-[\da-f-]{36}$/;

const coordinatorOf = async (cluster: Cluster, group: string) =>
  cluster.link(await cluster.coordinator('group', group));

/** Without waiting for transactions that are open. */
export function groupOffsetsOf(
  cluster: Cluster,
  group: string,
  topic: string,
  partitions: number[],
): Promise<Map<number, GroupOffset>> {
  return retryOn(MOVING, async () => {
    const reply = await (await coordinatorOf(cluster, group)).send(fetchOffsets(group, topic, partitions, false));
    check('OffsetFetch', reply.errorCode, group);
    return reply.offsets;
  });
}

/** A member that was killed is listed until its session has timed out. */
export function membersOf(cluster: Cluster, group: string): Promise<{ name: string; host: string }[]> {
  return retryOn(MOVING, async () => {
    const { groups } = await (await coordinatorOf(cluster, group)).send(describeGroups({ groupIds: [group] }));
    check('DescribeGroups', groups[0]!.errorCode, group);
    return groups[0]!.members.map(({ memberId, clientHost }) => ({
      name: memberId.replace(ID_SUFFIX, ''),
      host: clientHost.replace(/^\//, ''),
    }));
  });
}
