import type { Overview } from '../../shared/protocol.ts';
import { useView } from '../address/use-view.ts';
import { isDown } from '../pipeline/state-label.ts';

interface Props {
  overview: Overview;
  name: string;
  disabled: boolean;
}

/** Names the pipeline that the page is about, and offers the others: those that run, and those that are stopped. */
export function PipelinePicker({ overview, name, disabled }: Props) {
  const { openPipeline } = useView();
  const states = new Map([...overview.pipelines, ...overview.stored].map((each) => [each.name, each.state]));
  const names = [...new Set([...states.keys(), name])];
  const hasOthers = names.length > 1;
  const labelOf = (each: string) => {
    const state = states.get(each) ?? 'not found';
    return state === 'stopped' || state === 'not found' || isDown(state) ? `${each} (${state})` : each;
  };
  return (
    <span className={hasOthers ? 'header-pipeline field' : 'header-pipeline'} title={name}>
      <span className="clipped" aria-hidden={hasOthers}>
        <bdi>{name}</bdi>
      </span>
      {hasOthers && (
        <select
          aria-label="Pipeline"
          value={name}
          disabled={disabled}
          onChange={({ target }) => openPipeline(target.value)}
        >
          {names.map((each) => (
            <option key={each} value={each}>
              {labelOf(each)}
            </option>
          ))}
        </select>
      )}
    </span>
  );
}
