import { lazy, Suspense, useState } from 'react';
import type { Overview } from '../../shared/protocol.ts';
import type { LiveStore } from '../connection/live-store.ts';
import { selectRule, useLive } from '../connection/use-live.ts';
import { Button } from '../controls/buttons.tsx';
import { Menu } from '../controls/menu.tsx';
import { useShowDetail } from '../pipeline/detail.ts';
import { chooseTheme, useTheme } from '../theme/theme.ts';

const SetupDialog = lazy(() => import('../setup/setup-dialog.tsx'));

interface Props {
  overview: Overview | undefined;
  /** The pipeline on the screen. */
  name: string | null;
  /** Its store, while the Split view shows it. */
  store: LiveStore | undefined;
  isLost: boolean;
}

/** The pipeline's lists, the making of pipelines, and the theme. */
export function PageMenu({ overview, name, store, isLost }: Props) {
  const [purpose, setPurpose] = useState<'new' | 'manage'>();
  const other = useTheme() === 'dark' ? 'light' : 'dark';
  return (
    <>
      <Menu face="⋯" label="More" side="right" hasArrow={false}>
        {store && <Lists store={store} />}
        {overview?.canEdit && (
          <Button disabled={isLost} onClick={() => setPurpose('new')}>
            New pipeline
          </Button>
        )}
        {overview?.canEdit && overview.stored.some((each) => each.name === name) && (
          <Button disabled={isLost} onClick={() => setPurpose('manage')}>
            Manage
          </Button>
        )}
        <Button onClick={() => chooseTheme(other)}>Use the {other} theme</Button>
      </Menu>
      <Suspense>
        {purpose && overview?.canEdit && (
          <SetupDialog purpose={purpose} overview={overview} onClose={() => setPurpose(undefined)} />
        )}
      </Suspense>
    </>
  );
}

function Lists({ store }: { store: LiveStore }) {
  const show = useShowDetail();
  const rule = useLive(store, selectRule);
  if (!rule) return null;
  return (
    <>
      <Button onClick={() => show({ kind: 'keys' })}>Keys</Button>
      {(rule.bands.length > 1 || rule.watch) && <Button onClick={() => show({ kind: 'episodes' })}>Alarm list</Button>}
      <hr />
    </>
  );
}
