import { useEffect } from 'react';
import type { Overview } from '../../shared/protocol.ts';
import type { StartChoice } from '../../shared/setup.ts';
import type { StoredPipeline } from '../../shared/status.ts';
import { useView } from '../address/use-view.ts';
import { Button } from '../controls/buttons.tsx';
import { Failure } from '../controls/notice.tsx';
import { useAction } from '../hooks/use-action.ts';
import { StartChoices } from '../setup/start-choices.tsx';
import { needsStart, startStored } from '../setup/stored.tsx';

const TEXTS = {
  connecting: ['Connecting…', 'Waiting for the Sidestream server.'],
  unreachable: ['The server cannot be reached', 'Check that Sidestream is running. This page keeps trying by itself.'],
  empty: [
    'No pipelines are running',
    'Make one with New pipeline, in the ⋯ menu above, or start one from the command line.',
  ],
  rule: ['Nothing to show yet', 'The charts appear by themselves once the pipeline has started.'],
};

/** Replaces the dashboard while there is nothing to show. */
export function Waiting({ reason, refusal }: { reason: keyof typeof TEXTS; refusal?: string | null }) {
  const [title, advice] = TEXTS[reason];
  return (
    <div className="card waiting" role="status">
      <h2 className={reason === 'unreachable' ? 'failure' : undefined}>{title}</h2>
      <p className="muted">{refusal ?? advice}</p>
    </div>
  );
}

interface Props {
  name: string | null;
  /** Undefined unless it was made in the page, and is still there. */
  stored: StoredPipeline | undefined;
  overview: Overview;
  isLost: boolean;
}

/** Replaces the dashboard of a pipeline that is stopped or gone, so that no other is shown under its address. */
export function NotRunning({ name, stored, overview, isLost }: Props) {
  const { openPipeline } = useView();
  const { pipelines, canEdit } = overview;
  if (isLost) return <Waiting reason="unreachable" />;
  if (stored && needsStart(stored)) return <Stopped {...stored} canEdit={canEdit} />;
  if (name === null) return <Waiting reason={pipelines.length > 0 ? 'connecting' : 'empty'} />;
  if (stored || pipelines.some((each) => each.name === name)) return <Waiting reason="connecting" />;
  const [first] = pipelines;
  return (
    <section className="card waiting not-running">
      <Heading text={`There is no pipeline called ${name}`} />
      <p className="muted">It was removed, or Sidestream was started without it. If it comes back, it appears here.</p>
      {first && (
        <Button className="clipped" onClick={() => openPipeline(first.name)}>
          Open {first.name}
        </Button>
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
        <Button className={choices ? '' : 'primary'} disabled={busy} onClick={() => start()}>
          {choices ? 'Try again' : 'Start'}
        </Button>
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
