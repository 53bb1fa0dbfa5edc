import { useEffect, useState } from 'react';

/** The result of `load`, which runs again when `key` changes. The last result stays until the next has come. */
export function useAsync<T>(key: string, load: (signal: AbortSignal) => Promise<T>) {
  const [result, setResult] = useState<{ key?: string; data?: T; error?: string }>({});
  useEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    load(signal).then(
      (data) => signal.aborted || setResult({ key, data }),
      (error: Error) => signal.aborted || setResult(({ data }) => ({ key, data, error: error.message })),
    );
    return () => controller.abort();
  }, [key]);
  return { data: result.data, error: result.error, isCurrent: result.key === key };
}
