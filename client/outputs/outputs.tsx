import './outputs.css';
import { memo } from 'react';
import { formatCount } from '../../shared/format.ts';
import type { Newest, ShownRecord } from '../../shared/protocol.ts';
import type { OutputInfo } from '../../shared/status.ts';
import type { LiveStore } from '../connection/live-store.ts';
import { useStatus } from '../connection/use-live.ts';
import { usePipeline } from '../pipeline/context.ts';
import { roleText, sinksText } from '../pipeline/output-text.ts';
import { TestMessage } from './test-message.tsx';

const SHOWN_COUNT = 3;

/** An output with no shape and no condition forwards records as they came, so those of its bands are its own. */
function recordsOf({ name, shaped, takes, where }: OutputInfo, newest: Newest, bands: string[]): string[] {
  if (shaped || where !== undefined || Object.hasOwn(newest.outputs, name)) return newest.outputs[name] ?? [];
  return takes
    .flatMap((take): ShownRecord[] =>
      take === 'rejected' ? newest.rejected : (newest.bands[bands.indexOf(take)] ?? []),
    )
    .sort((a, b) => b.at - a.at || b.offset - a.offset)
    .map(({ text }) => text);
}

export const Outputs = memo(function Outputs({ store }: { store: LiveStore }) {
  const { info, rule } = usePipeline();
  const { written, counted, noOutput } = useStatus(store);
  if (info.outputs.length === 0) return null;
  return (
    <section className="outputs" aria-label="Outputs">
      {info.outputs
        .toSorted((a, b) => +b.main - +a.main)
        .map((output) => {
          const route = `${output.takes.join(', ') || 'process function'} → ${sinksText([output]) || 'this page only'}`;
          const records = recordsOf(output, store.view.newest, rule.bands).slice(0, SHOWN_COUNT);
          return (
            <article key={output.name} className="card output" aria-label={output.name}>
              <div className="row">
                <h2 className="clipped">{output.name}</h2>
                <span className="pill muted">{roleText(output)}</span>
                <b className="number pushed">{formatCount(counted ? (written[output.name] ?? 0) : null)}</b>
              </div>
              <p className="muted clipped" title={route}>
                {route}
              </p>
              {output.where !== undefined && (
                <p className="muted clipped" title={output.where}>
                  where <code>{output.where}</code>
                </p>
              )}
              <pre className={records.length ? undefined : 'muted'}>
                {records.map((text) => text.replaceAll(/\s*\n\s*/g, ' ')).join('\n') || 'No recent records.'}
              </pre>
              <TestMessage output={output} />
            </article>
          );
        })}
      {noOutput !== undefined && (
        <article className="card output" aria-label="No output">
          <div className="row">
            <h2 className="clipped">No output</h2>
            <b className="number pushed">{formatCount(counted ? noOutput : null)}</b>
          </div>
          <p className="muted">
            These readings count in their bands, but no output takes them. They stay in the source.
          </p>
        </article>
      )}
    </section>
  );
});
