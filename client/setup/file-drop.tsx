import { useEffect, useRef, useState } from 'react';
import { Failure } from '../controls/notice.tsx';
import type { ChosenSource } from './suggestions.ts';

const megabytes = (bytes: number) => `${Math.ceil(bytes / 1_000_000)} MB`;

/** Resolves to the upload's id. Not `fetch`, which tells nothing of an upload's progress. */
function upload(file: File, onProgress: (share: number) => void, signal: AbortSignal): Promise<string> {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open('POST', `api/setup/uploads?name=${encodeURIComponent(file.name)}`);
    request.responseType = 'json';
    request.upload.onprogress = ({ loaded, total }) => onProgress(total && loaded / total);
    request.onloadend = () => {
      const { response } = request;
      if (response?.upload) return resolve(response.upload);
      const unanswered = 'The file was not sent. Check that it is a file, and that Sidestream is running.';
      reject(new Error(response?.error?.message ?? unanswered));
    };
    signal.onabort = () => request.abort();
    request.send(file);
  });
}

export function FileDrop({ maxBytes, onChoose }: { maxBytes: number; onChoose(chosen: ChosenSource): void }) {
  const [state, setState] = useState<{ sending?: string; share?: number; error?: string }>({});
  const [isOver, setOver] = useState(false);
  const current = useRef<AbortController>(null);
  useEffect(() => () => current.current?.abort(), []);

  function send(file: File | undefined) {
    if (!file) return;
    current.current?.abort();
    if (file.size > maxBytes) {
      const error = `${file.name} has ${megabytes(file.size)}. Run a file of more than ${megabytes(maxBytes)} from the command line.`;
      return setState({ error });
    }
    current.current = new AbortController();
    const { signal } = current.current;
    setState({ sending: file.name, share: 0 });
    upload(file, (share) => setState({ sending: file.name, share }), signal).then(
      (id) => onChoose({ source: { upload: id }, label: file.name }),
      (error: Error) => signal.aborted || setState({ error: error.message }),
    );
  }

  return (
    <section className="stack">
      <h3>From a file</h3>
      <label
        className="setup-drop stack"
        data-over={isOver}
        onDragOver={(event) => {
          event.preventDefault();
          setOver(true);
        }}
        onDragLeave={() => setOver(false)}
        onDrop={(event) => {
          event.preventDefault();
          setOver(false);
          send(event.dataTransfer.files[0]);
        }}
      >
        <input
          type="file"
          className="unseen"
          onChange={({ target }) => {
            send(target.files?.[0]);
            // Or else the same file could not be chosen again after a failure.
            target.value = '';
          }}
        />
        <b className="clipped">{state.sending ?? 'Drop a file here, or choose one'}</b>
        {state.sending ? (
          <progress aria-label="Upload" value={state.share} />
        ) : (
          <span className="muted">CSV, JSON or line protocol, also gzipped, up to {megabytes(maxBytes)}</span>
        )}
      </label>
      <Failure message={state.error} />
    </section>
  );
}
