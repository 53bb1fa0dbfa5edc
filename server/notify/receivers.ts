import type { TestReply } from '../../shared/api.ts';
import type { EpisodeEvent } from '../../shared/episode-event.ts';
import { pause } from '../base/backoff.ts';
import { SidestreamError } from '../base/errors.ts';
import { isReceiver, type Plan } from '../model/plan.ts';
import { alertmanager } from './alertmanager.ts';
import { type Answer, describeFailure, post, targetOf } from './post.ts';
import type { Receiver } from './receiver.ts';
import { webhook } from './webhook.ts';
import type { Labels } from './wording.ts';

export interface OutputReceiver {
  output: string;
  receiver: Receiver;
}

/** Each under `KIND:OUTPUT:INDEX`, which its state is saved by. `newestOf` gives an open alarm's present value. */
export function receiversOf({ outputs }: Plan, newestOf = (event: EpisodeEvent) => event): Map<string, OutputReceiver> {
  const receivers = new Map<string, OutputReceiver>();
  for (const [output, { to, shape }] of Object.entries(outputs)) {
    const counts = { webhook: 0, alertmanager: 0 };
    for (const sink of to.filter(isReceiver)) {
      const receiver =
        'webhook' in sink
          ? webhook(targetOf(sink.webhook, sink.headers), shape)
          : alertmanager(targetOf(sink.alertmanager, sink.headers), newestOf);
      receivers.set(`${receiver.kind}:${output}:${counts[receiver.kind]++}`, { output, receiver });
    }
  }
  return receivers;
}

async function test(receiver: Receiver, labels: Labels): Promise<TestReply['receivers'][number]> {
  const { kind, target, pauseMs } = receiver;
  let answer: Answer | undefined;
  for (const body of receiver.test(labels)) {
    if (answer) await pause(pauseMs);
    answer = await post(target, body);
    if (answer.failure) break;
  }
  return { kind, name: target.url.host, status: answer!.status, failure: describeFailure(answer!) };
}

/** Sends a test message to each receiver of an output, past mutes and whatever waits. */
export async function testOutput(plan: Plan, name: string, labels: Labels): Promise<TestReply> {
  const all = [...receiversOf(plan).values()];
  const own = all.filter(({ output }) => output === name);
  if (own.length > 0) return { receivers: await Promise.all(own.map(({ receiver }) => test(receiver, labels))) };
  const names = [...new Set(all.map(({ output }) => output))].join(', ');
  const remedy = names ? `Choose one of ${names}.` : 'Add one in the pipeline file.';
  throw new SidestreamError(
    'missing',
    'output_missing',
    `No output ${name} has a webhook or an Alertmanager. ${remedy}`,
  );
}
