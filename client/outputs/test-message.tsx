import { useState } from 'react';
import type { TestReply } from '../../shared/api.ts';
import type { OutputInfo } from '../../shared/status.ts';
import { call, pipelineUrl } from '../connection/http.ts';
import { ActionButton } from '../controls/buttons.tsx';
import { useAction } from '../hooks/use-action.ts';

const RECEIVERS = ['webhook', 'alertmanager'];

/** Sends a test message to an output's webhooks and Alertmanagers, and says how each answered. */
export function TestMessage({ pipeline, output }: { pipeline: string; output: OutputInfo }) {
  const { busy, error, run } = useAction();
  const [answers, setAnswers] = useState<TestReply['receivers']>([]);
  if (!output.sinks.some(({ kind }) => RECEIVERS.includes(kind))) return null;
  const send = async () => {
    setAnswers([]);
    const url = pipelineUrl(pipeline, `outputs/${encodeURIComponent(output.name)}/test`);
    setAnswers((await call<TestReply>(url, { body: {} })).receivers);
  };
  const lines = answers.map(({ name, failure }) => (failure ? `${name}: ${failure}` : `${name} took the message.`));
  return (
    <div className="test-message">
      <ActionButton disabled={busy} onClick={() => run(send)}>
        Send a test message
      </ActionButton>
      <p aria-live="polite">{busy ? 'Sending…' : (error ?? lines.join('\n'))}</p>
    </div>
  );
}
