import { useState } from 'react';
import { formatCount, formatCountOf } from '../../shared/format.ts';
import type { RuleDifferenceList } from '../../shared/rule-differences.ts';
import { call, pipelineUrl, saveUrl, send } from '../connection/http.ts';
import { Button } from '../controls/buttons.tsx';
import { Failure } from '../controls/notice.tsx';
import { useAction } from '../hooks/use-action.ts';
import { useAsync } from '../hooks/use-async.ts';
import { usePipeline } from '../pipeline/context.ts';

function Differences({ differences, total }: RuleDifferenceList) {
  return (
    <details>
      <summary>The rule in force differs from the deployed one in {formatCountOf(total, 'setting')}</summary>
      <table className="table small">
        <thead>
          <tr>
            <th>Setting</th>
            <th>Deployed</th>
            <th>In force</th>
          </tr>
        </thead>
        <tbody>
          {differences.map(({ setting, from, to }) => (
            <tr key={setting}>
              <th scope="row">
                <bdi>{setting}</bdi>
              </th>
              <td>{from ?? 'not set'}</td>
              <td>{to ?? 'not set'}</td>
            </tr>
          ))}
        </tbody>
      </table>
      {total > differences.length && <p className="small muted">And {formatCount(total - differences.length)} more.</p>}
    </details>
  );
}

/** The newest revision beside the rule that the pipeline was started with, and its YAML. */
export function RuleFile() {
  const { info, rule } = usePipeline();
  const { data } = useAsync(`${info.name} ${rule.revision}`, (signal) =>
    call<RuleDifferenceList>(pipelineUrl(info.name, 'rule/differences'), { signal }),
  );
  const { busy, error, run } = useAction();
  const [copied, setCopied] = useState<number>();
  const url = pipelineUrl(info.name, 'rule.yaml');
  // A page that is served over plain HTTP has no clipboard.
  const canCopy = window.isSecureContext;
  const copy = async () => {
    await navigator.clipboard.writeText(await (await send(url, {})).text());
    setCopied(rule.revision);
  };
  return (
    <section className="rule-file" aria-label="Rule as a file">
      <div>
        {data && (data.total > 0 ? <Differences {...data} /> : <p>The rule in force is the one that was deployed.</p>)}
        {info.locked && <p className="small muted">It is locked: only its pipeline file can change it.</p>}
        <Failure message={error} />
      </div>
      <Button
        className="compact"
        aria-busy={busy}
        onClick={() => (canCopy ? run(copy) : saveUrl(url, `${info.name}-rule.yaml`))}
      >
        {!canCopy ? 'Download as YAML' : copied === rule.revision ? 'Copied' : 'Copy as YAML'}
      </Button>
    </section>
  );
}
