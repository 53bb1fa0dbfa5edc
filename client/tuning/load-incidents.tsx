import { useRef, useState } from 'react';
import type { Incident } from '../../shared/tuning.ts';
import { call, isRefusal, pipelineUrl } from '../connection/http.ts';
import { ActionButton } from '../controls/buttons.tsx';
import { Dialog } from '../controls/dialog.tsx';
import { DockedFailure } from '../controls/notice.tsx';
import { useAction } from '../hooks/use-action.ts';
import { usePipeline } from '../pipeline/context.ts';
import { loadReportOf } from './load-report.ts';
import type { Incidents } from './use-incidents.tsx';

/** Adds the incidents of a file to the pipeline's. */
export function LoadIncidents({ incidents }: { incidents: Incidents }) {
  const { info, isUp } = usePipeline();
  const input = useRef<HTMLInputElement>(null);
  const { busy, error, run } = useAction();
  const [unclear, setUnclear] = useState<{ file: File; series: string[] }>();
  const load = (file: File, series?: string) =>
    run(async () => {
      setUnclear(undefined);
      const query = series === undefined ? '' : `?${new URLSearchParams({ series })}`;
      try {
        const add = await call<Incident[]>(pipelineUrl(info.name, `incidents/read${query}`), { body: file });
        await incidents.change({ add }, loadReportOf(incidents.list ?? [], add));
      } catch (failure) {
        if (!isRefusal(failure, 'series_unclear')) throw failure;
        const entries = Object.entries(JSON.parse(await file.text()));
        setUnclear({ file, series: entries.flatMap(([name, list]) => (Array.isArray(list) ? name : [])) });
      }
    });
  return (
    <>
      <ActionButton title="From a CSV or JSON file" disabled={!isUp || busy} onClick={() => input.current!.click()}>
        Load incidents
      </ActionButton>
      <input
        ref={input}
        hidden
        type="file"
        onChange={({ target }) => {
          if (target.files![0]) load(target.files![0]);
          // Or choosing the same file again would be no change.
          target.value = '';
        }}
      />
      <DockedFailure title="No incidents were loaded." message={error} />
      {unclear && (
        <Dialog title="Which of the file's lists?" onClose={() => setUnclear(undefined)}>
          {unclear.series.map((name) => (
            <ActionButton key={name} className="clipped" onClick={() => load(unclear.file, name)}>
              {name}
            </ActionButton>
          ))}
        </Dialog>
      )}
    </>
  );
}
