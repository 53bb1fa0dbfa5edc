import './setup.css';
import { useState } from 'react';
import type { PipelineListing } from '../../shared/protocol.ts';
import type { Setup } from '../../shared/setup.ts';
import { useCall } from '../connection/use-call.ts';
import { Dialog } from '../controls/dialog.tsx';
import { Failure } from '../controls/notice.tsx';
import type { Chosen } from './chosen.ts';
import { FileDrop } from './file-drop.tsx';
import { PipelineForm } from './pipeline-form.tsx';
import { StoredList } from './stored-list.tsx';
import { TopicList } from './topic-list.tsx';

interface Props {
  purpose: 'new' | 'manage';
  /** Those that are running. */
  pipelines: PipelineListing[];
  onChoose(pipeline: string): void;
  onClose(): void;
}

const STORED_TITLE = 'Pipelines made in this page';

export default function SetupDialog({ purpose, pipelines, onChoose, onClose }: Props) {
  const { data, error } = useCall<Setup>('api/setup');
  const [changed, setChanged] = useState<Setup>();
  const [chosen, setChosen] = useState<Chosen>();
  const setup = changed ?? data;
  const stored = setup && <StoredList stored={setup.stored} running={pipelines} onChange={setChanged} />;

  const content = () => {
    if (!setup || purpose === 'manage') return stored;
    if (chosen) {
      const taken = [...pipelines, ...setup.stored].map(({ name }) => name);
      const open = (name: string) => {
        onChoose(name);
        onClose();
      };
      const hasCluster = setup.brokers.length > 0;
      return <PipelineForm {...{ chosen, taken, hasCluster }} onBack={() => setChosen(undefined)} onCreated={open} />;
    }
    return (
      <>
        <div className="setup-sources">
          <FileDrop maxBytes={setup.maxUploadBytes} onChoose={setChosen} />
          <TopicList brokers={setup.brokers} onChoose={setChosen} />
        </div>
        {setup.stored.length > 0 && (
          <>
            <h3>{STORED_TITLE}</h3>
            {stored}
          </>
        )}
      </>
    );
  };

  const title = purpose === 'manage' ? STORED_TITLE : `New pipeline${chosen ? ` from ${chosen.label}` : ''}`;
  return (
    <Dialog title={title} wide={!!chosen} onClose={onClose}>
      <Failure message={error} />
      {content()}
    </Dialog>
  );
}
