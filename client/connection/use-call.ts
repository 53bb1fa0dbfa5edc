import { useEffect, useState } from 'react';
import { call } from './http.ts';

/** The answer to a call, made again when its body or `version` changes. The last answer stays until the next has come. */
export function useCall<T>(url: string, body?: object, version = '') {
  const question = JSON.stringify(body ?? null);
  const [answer, setAnswer] = useState<{ question?: string; data?: T; error?: string }>({});
  useEffect(() => {
    const asking = new AbortController();
    const { signal } = asking;
    call<T>(url, { body: JSON.parse(question) ?? undefined, signal }).then(
      (data) => signal.aborted || setAnswer({ question, data }),
      (error: Error) => signal.aborted || setAnswer(({ data }) => ({ question, data, error: error.message })),
    );
    return () => asking.abort();
  }, [url, question, version]);
  return { data: answer.data, error: answer.error, isCurrent: answer.question === question };
}
