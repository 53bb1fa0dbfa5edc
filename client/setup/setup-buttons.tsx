import { lazy, Suspense, useState } from 'react';
import type { PipelineListing } from '../../shared/protocol.ts';

const SetupDialog = lazy(() => import('./setup-dialog.tsx'));

interface Props {
  pipelines: PipelineListing[];
  /** The one on the screen. */
  shown: string | undefined;
  disabled: boolean;
  onChoose(pipeline: string): void;
}

export function SetupButtons({ pipelines, shown, disabled, onChoose }: Props) {
  const [purpose, setPurpose] = useState<'new' | 'manage'>();
  return (
    <>
      {pipelines.some(({ name, managed }) => managed && name === shown) && (
        <button type="button" className="button" disabled={disabled} onClick={() => setPurpose('manage')}>
          Manage
        </button>
      )}
      <button type="button" className="button" disabled={disabled} onClick={() => setPurpose('new')}>
        New pipeline
      </button>
      <Suspense>
        {purpose && (
          <SetupDialog
            purpose={purpose}
            pipelines={pipelines}
            onChoose={onChoose}
            onClose={() => setPurpose(undefined)}
          />
        )}
      </Suspense>
    </>
  );
}
