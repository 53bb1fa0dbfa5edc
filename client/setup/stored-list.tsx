import { useState } from 'react';
import type { PipelineListing } from '../../shared/protocol.ts';
import type { Setup, StoredPipeline } from '../../shared/setup.ts';
import { call, save } from '../connection/http.ts';
import { Failure, Notice } from '../controls/notice.tsx';
import { useAction } from '../controls/use-action.ts';

interface RowProps extends StoredPipeline {
  onChange(setup: Setup): void;
}

function StoredRow({ name, state, problem, onChange }: RowProps) {
  const [yaml, setYaml] = useState<string>();
  const [isRemoving, setRemoving] = useState(false);
  const { busy, error, run } = useAction();
  const url = `api/setup/pipelines/${encodeURIComponent(name)}`;
  const readFile = async () => (await call<{ yaml: string }>(url)).yaml;
  const change = async (method: string, path = '') => onChange(await call<Setup>(url + path, { method }));
  const button = (label: string, action: () => Promise<unknown>) => (
    <button type="button" className="button" disabled={busy} onClick={() => run(action)}>
      {label}
    </button>
  );
  const isDown = state === 'stopped' || state === 'failed';

  return (
    <li className="stack" aria-label={name}>
      <div className="row">
        <b className="clipped">{name}</b>
        <span className={state === 'failed' ? 'pill failure' : 'pill muted'}>{state.replace('-', ' ')}</span>
        <span className="row compact pushed">
          {button(yaml ? 'Hide YAML' : 'View YAML', async () => setYaml(yaml ? undefined : await readFile()))}
          {button('Download', async () => save(new Blob([await readFile()]), `${name}.yaml`))}
          {isDown && button('Start', () => change('POST', '/start'))}
          {state !== 'stopped' && button('Stop', () => change('POST', '/stop'))}
          {button(isRemoving ? 'Keep' : 'Remove…', async () => setRemoving(!isRemoving))}
        </span>
      </div>
      <Failure message={error ?? problem ?? undefined} />
      {isRemoving && (
        <Notice
          tone="failure"
          title={`Remove ${name}?`}
          action={{ label: 'Remove for good', run: () => run(() => change('DELETE')) }}
        >
          Its YAML file, uploaded data and local state are deleted. Kafka topics stay.
        </Notice>
      )}
      {yaml && <pre>{yaml}</pre>}
    </li>
  );
}

interface Props {
  stored: StoredPipeline[];
  /** From the socket, and so newer than `stored`. */
  running: PipelineListing[];
  onChange(setup: Setup): void;
}

export function StoredList({ stored, running, onChange }: Props) {
  if (stored.length === 0) return <p className="muted">There are none.</p>;
  return (
    <ul className="setup-stored stack">
      {stored.map((pipeline) => {
        const live = pipeline.state !== 'stopped' && running.find(({ name }) => name === pipeline.name);
        const newer = live && live.state !== pipeline.state && { state: live.state, problem: null };
        return <StoredRow key={pipeline.name} {...pipeline} {...newer} onChange={onChange} />;
      })}
    </ul>
  );
}
