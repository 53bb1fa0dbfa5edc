import { useRef } from 'react';
import type { Sample, SampleRequest } from '../../shared/setup.ts';
import { call } from '../connection/http.ts';
import { useAsync } from '../hooks/use-async.ts';

/** The server reads only a few samples at once, so an expression is sent when its typing pauses. */
const TYPING_PAUSE_MS = 300;

/** The sample for these settings. The last one stays until the next has come. */
export function useSample(body: SampleRequest) {
  const expressions = JSON.stringify([body.read.compute, body.where]);
  const sent = useRef(expressions);
  const { data: sample, ...state } = useAsync(JSON.stringify(body), async (signal) => {
    if (expressions !== sent.current) await new Promise((resolve) => setTimeout(resolve, TYPING_PAUSE_MS));
    signal.throwIfAborted();
    sent.current = expressions;
    return call<Sample>('api/setup/sample', { body, signal });
  });
  return { sample, ...state };
}
