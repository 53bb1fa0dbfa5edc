import type { Distribution } from '../../shared/window.ts';
import { Boundary } from '../controls/boundary.tsx';
import { FlowStrip } from '../flow/flow-strip.tsx';
import { usePipeline } from '../pipeline/context.ts';
import { usePreview } from '../rule/preview.tsx';
import { RuleBar } from '../rule/rule-bar.tsx';
import { NO_DETAILS, useWindow } from '../window/use-window.ts';

interface Props {
  isLive: boolean;
  isConnected: boolean;
  isPaused: boolean;
}

/** The two cards that show a draft's effect, from one preview. */
export function FlowAndRule({ isLive, isConnected, isPaused }: Props) {
  const { store, rule, group } = usePipeline();
  const distribution = useWindow<Distribution>('distribution', NO_DETAILS, { takesPartial: true });
  const comparison = usePreview(distribution.data?.covered.readings ?? 0);
  const { preview, compares } = comparison;
  return (
    <>
      <Boundary name="The flow">
        <FlowStrip
          {...{ store, rule, isConnected, isPaused }}
          draft={compares && preview ? { preview, group } : undefined}
        />
      </Boundary>
      <Boundary name="The rule">
        <RuleBar {...{ isLive, distribution, comparison }} />
      </Boundary>
    </>
  );
}
