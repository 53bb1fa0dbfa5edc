import { useState } from 'react';
import type { StoredFiles } from '../../shared/setup.ts';
import type { StoredPipeline } from '../../shared/status.ts';
import { call, saveFile } from '../connection/http.ts';
import { Button } from '../controls/buttons.tsx';
import { Failure, Notice } from '../controls/notice.tsx';
import { useAction } from '../hooks/use-action.ts';
import { StartChoices } from './start-choices.tsx';
import { needsStart, startStored, storedUrl } from './stored.tsx';

function StoredRow({ pipeline }: { pipeline: StoredPipeline }) {
  const { name, id, state, problem, choices } = pipeline;
  const [yaml, setYaml] = useState<string>();
  const [downloaded, setDownloaded] = useState<StoredFiles>();
  // By id, so that the question is withdrawn when another pipeline takes the name.
  const [askedAbout, askAbout] = useState<string>();
  const isRemoving = askedAbout === id;
  const { busy, error, run } = useAction();
  const readFiles = () => call<StoredFiles>(storedUrl(name));
  const button = (label: string, action: () => Promise<unknown>) => (
    <Button disabled={busy} onClick={() => run(action)}>
      {label}
    </Button>
  );

  async function download() {
    const files = await readFiles();
    saveFile(new Blob([files.portableYaml]), `${name}.yaml`);
    setDownloaded(files);
  }

  const remove = () => busy || run(() => call(storedUrl(name, `?id=${encodeURIComponent(id)}`), { method: 'DELETE' }));

  return (
    <li className="stack" aria-label={name}>
      <div className="row">
        <b>{name}</b>
        <span className={state === 'failed' ? 'pill failure' : 'pill muted'}>{state.replace('-', ' ')}</span>
        <span className="row compact pushed">
          {button(yaml ? 'Hide YAML' : 'View YAML', async () => setYaml(yaml ? undefined : (await readFiles()).yaml))}
          {button('Download', download)}
          {needsStart(pipeline) && button('Start', () => startStored(name))}
          {state !== 'stopped' && button('Stop', () => call(storedUrl(name, '/stop'), { method: 'POST' }))}
          {button(isRemoving ? 'Keep' : 'Remove…', async () => askAbout(isRemoving ? undefined : id))}
        </span>
      </div>
      {problem && <p className="problem-text">{problem}</p>}
      {error !== problem && <Failure message={error} />}
      {choices && (
        <StartChoices choices={choices} disabled={busy} onStart={(choice) => run(() => startStored(name, choice))} />
      )}
      {downloaded?.upload && (
        <Notice tone="plain" title={`Keep ${downloaded.upload} beside it.`}>
          The downloaded pipeline reads that file. If you do not have it,{' '}
          <a href={storedUrl(name, '/upload')} download>
            download the data
          </a>
          .
        </Notice>
      )}
      {isRemoving && (
        <Notice tone="failure" title={`Remove ${name}?`} action={{ label: 'Remove for good', run: remove }}>
          Its YAML file, uploaded data and local state are deleted. Kafka topics stay.
        </Notice>
      )}
      {yaml && <pre>{yaml}</pre>}
    </li>
  );
}

export function StoredList({ stored }: { stored: StoredPipeline[] }) {
  if (stored.length === 0) return <p className="muted">There are none.</p>;
  return (
    <ul className="setup-stored stack">
      {stored.map((pipeline) => (
        <StoredRow key={pipeline.name} pipeline={pipeline} />
      ))}
    </ul>
  );
}
