import { useEffect } from 'react';
import type { Overview } from '../../shared/protocol.ts';
import type { StartChoice, StoredPipeline } from '../../shared/setup.ts';
import { Failure } from '../controls/notice.tsx';
import { useAction } from '../controls/use-action.ts';
import { StartChoices } from '../setup/start-choices.tsx';
import { isAtRest, startStored } from '../setup/stored.ts';
import { Waiting } from './waiting.tsx';

interface Props {
  name: string | null;
  /** Undefined unless it was made in the page, and is still there. */
  stored: StoredPipeline | undefined;
  overview: Overview;
  isLost: boolean;
  onChoose(pipeline: string): void;
}

/** Stands in for the dashboard of a pipeline that is stopped or gone, so that no other is shown under its address. */
export function NotRunning({ name, stored, overview, isLost, onChoose }: Props) {
  const { pipelines, canEdit } = overview;
  if (isLost) return <Waiting reason="unreachable" />;
  if (stored && isAtRest(stored)) return <Stopped {...stored} canEdit={canEdit} />;
  if (name === null) return <Waiting reason={pipelines.length > 0 ? 'connecting' : 'empty'} />;
  if (stored || pipelines.some((each) => each.name === name)) return <Waiting reason="connecting" />;
  const [first] = pipelines;
  return (
    <section className="card waiting not-running">
      <Heading text={`There is no pipeline called ${name}`} />
      <p className="muted">It was removed, or Sidestream was started without it. If it comes back, it appears here.</p>
      {first && (
        <button type="button" className="button clipped" onClick={() => onChoose(first.name)}>
          Open {first.name}
        </button>
      )}
    </section>
  );
}

function Stopped({ name, problem, choices, canEdit }: StoredPipeline & { canEdit: boolean }) {
  const { busy, error, run } = useAction();
  const start = (choice?: StartChoice) => run(() => startStored(name, choice));
  return (
    <section className="card waiting not-running">
      <Heading text={choices ? `${name} needs a decision` : `${name} is stopped`} />
      <p className={problem ? 'problem-text' : 'muted'}>
        {problem ?? 'It reads and writes nothing until it is started.'}
      </p>
      {canEdit && choices && <StartChoices choices={choices} disabled={busy} onStart={start} />}
      {canEdit ? (
        <button type="button" className={choices ? 'button' : 'button primary'} disabled={busy} onClick={() => start()}>
          {choices ? 'Try again' : 'Start'}
        </button>
      ) : (
        <p className="muted">Starting it needs the edit token.</p>
      )}
      {error !== problem && <Failure message={error} />}
    </section>
  );
}

/** Also the tab's title, which would otherwise still say that the pipeline is live. */
function Heading({ text }: { text: string }) {
  useEffect(() => {
    document.title = `${text} · Sidestream`;
  }, [text]);
  return (
    <div role="status">
      <h2>{text}</h2>
    </div>
  );
}
