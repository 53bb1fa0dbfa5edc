import { useMemo, useState } from 'react';
import { identityOf, withIncidentChanges } from '../../shared/incident-changes.ts';
import type { Incident, IncidentChanges } from '../../shared/tuning.ts';
import { call, pipelineUrl } from '../connection/http.ts';
import type { LiveStore } from '../connection/live-store.ts';
import { useLive } from '../connection/use-live.ts';
import { DockedFailure, DockedNotice } from '../controls/notice.tsx';
import { useAction } from '../hooks/use-action.ts';
import { useAsync } from '../hooks/use-async.ts';
import { usePipeline } from '../pipeline/context.ts';

const selectVersion = ({ view }: LiveStore) => view.status.incidentsVersion;

export type Incidents = ReturnType<typeof useIncidents>;

/** The pipeline's incidents, as anyone changes them. Without the right to edit, changes stay in this page. */
export function useIncidents() {
  const { store, info, isUp, canEdit } = usePipeline();
  const url = pipelineUrl(info.name, 'incidents');
  const version = useLive(store, selectVersion);
  const saved = useAsync(`${version} ${isUp}`, (signal) => call<Incident[]>(url, { signal }));
  const [unsaved, setUnsaved] = useState<IncidentChanges[]>([]);
  const list = useMemo(
    () => saved.data && unsaved.reduce(withIncidentChanges, saved.data).toSorted((one, other) => one.from - other.from),
    [saved.data, unsaved],
  );
  const [last, setLast] = useState<{ count: number; title: string; undo: IncidentChanges }>();
  const undoing = useAction();

  const send = async (changes: IncidentChanges) =>
    canEdit ? call(url, { method: 'PATCH', body: changes }) : setUnsaved((earlier) => [...earlier, changes]);

  /** `title` says what was done. */
  const change = async ({ add = [], remove = [] }: IncidentChanges, title: string) => {
    const touched = new Set([...add, ...remove].map(identityOf));
    const undo = { remove: add, add: list?.filter((each) => touched.has(identityOf(each))) };
    await send({ add, remove });
    setLast({ count: (last?.count ?? 0) + 1, title, undo });
  };

  const notices = (
    <>
      <DockedFailure title="The incidents could not be read." message={isUp ? saved.error : undefined} />
      <DockedFailure title="Not undone." message={undoing.error} />
      {last && (
        <DockedNotice
          key={last.count}
          isAlert
          tone="plain"
          title={last.title}
          action={{ label: 'Undo', run: () => undoing.run(() => send(last.undo).then(() => setLast(undefined))) }}
        >
          {canEdit ? 'Everyone sees this change.' : 'With a view token this lasts until you leave the page.'}
        </DockedNotice>
      )}
    </>
  );
  return { list, change, notices };
}
