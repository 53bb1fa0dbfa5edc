import './setup.css';
import { useEffect, useState } from 'react';
import type { Overview } from '../../shared/protocol.ts';
import type { Setup } from '../../shared/setup.ts';
import { useView } from '../address/use-view.ts';
import { useCall } from '../connection/http.ts';
import { Dialog } from '../controls/dialog.tsx';
import { Failure } from '../controls/notice.tsx';
import { FileDrop } from './file-drop.tsx';
import { PipelineForm } from './pipeline-form.tsx';
import { StoredList } from './stored-list.tsx';
import type { ChosenSource } from './suggestions.ts';
import { TopicList } from './topic-list.tsx';

interface Props {
  purpose: 'new' | 'manage';
  overview: Overview;
  onClose(): void;
}

const STORED_TITLE = 'Pipelines made in this page';

function NewPipelineDialog({ overview: { pipelines, stored }, onClose }: Props) {
  const { openPipeline } = useView();
  const { data: setup, error } = useCall<Setup>('api/setup');
  const [chosen, setChosen] = useState<ChosenSource>();
  const [created, setCreated] = useState<string>();
  const taken = [...pipelines, ...stored].map(({ name }) => name);

  // The reply can come before the overview, and until then the page would say that there is no such pipeline.
  const opened = taken.find((name) => name === created);
  useEffect(() => {
    if (opened === undefined) return;
    openPipeline(opened);
    onClose();
  }, [opened]);

  return (
    <Dialog
      title={`New pipeline${chosen ? ` from ${chosen.label}` : ''}`}
      wide={!!chosen}
      holdsInput
      loss={chosen && ('upload' in chosen.source ? 'the upload and this form' : 'this form')}
      onClose={onClose}
    >
      <Failure message={error} />
      {setup && chosen && (
        <PipelineForm
          {...{ chosen, taken }}
          hasCluster={setup.brokers.length > 0}
          onBack={() => setChosen(undefined)}
          onCreated={setCreated}
        />
      )}
      {setup && !chosen && (
        <div className="setup-sources">
          <FileDrop maxBytes={setup.maxUploadBytes} onChoose={setChosen} />
          <TopicList brokers={setup.brokers} onChoose={setChosen} />
        </div>
      )}
      {setup && !chosen && stored.length > 0 && (
        <>
          <h3>{STORED_TITLE}</h3>
          <StoredList stored={stored} />
        </>
      )}
    </Dialog>
  );
}

export default function SetupDialog(props: Props) {
  if (props.purpose === 'new') return <NewPipelineDialog {...props} />;
  return (
    <Dialog title={STORED_TITLE} onClose={props.onClose}>
      <StoredList stored={props.overview.stored} />
    </Dialog>
  );
}
