import { lazy, Suspense, useState } from 'react';
import type { Overview } from '../../shared/protocol.ts';
import { Button } from '../controls/buttons.tsx';

const SetupDialog = lazy(() => import('./setup-dialog.tsx'));

interface Props {
  overview: Overview;
  /** The one on the screen. */
  shown: string | null;
  disabled: boolean;
}

export function SetupButtons({ overview, shown, disabled }: Props) {
  const [purpose, setPurpose] = useState<'new' | 'manage'>();
  return (
    <>
      {overview.stored.some(({ name }) => name === shown) && (
        <Button disabled={disabled} onClick={() => setPurpose('manage')}>
          Manage
        </Button>
      )}
      <Button disabled={disabled} onClick={() => setPurpose('new')}>
        New pipeline
      </Button>
      <Suspense>
        {purpose && <SetupDialog purpose={purpose} overview={overview} onClose={() => setPurpose(undefined)} />}
      </Suspense>
    </>
  );
}
