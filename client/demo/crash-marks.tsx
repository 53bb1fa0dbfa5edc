import './demo.css';
import { useView } from '../address/use-view.ts';
import type { Plot } from '../charts/plot.ts';
import { usePipeline } from '../pipeline/context.ts';
import { useWindows } from '../window/use-window.ts';
import { spansOf } from './crash-spans.ts';

/** On a long range, only the newest of the crashes that lie this close is named. */
const LABEL_PIXELS = 150;
const LABEL_GAP = 5;
const LABEL_Y = 15;

/** Shades when a worker was down and when it caught up. The demo's readings have the present time, so this fits any chart. */
export function CrashMarks({ plot }: { plot: Plot }) {
  const crashes = usePipeline().info.demo?.crashes;
  const { isFrozen } = useWindows().refresh;
  const followsReadings = !useView().view.zoom && !isFrozen;
  if (!crashes?.length) return null;
  return (
    <svg className="crash-marks" aria-hidden="true">
      {crashes.map((crash, index) => {
        const spans = spansOf(plot, crash, followsReadings);
        if (!spans) return null;
        const { killedAt, caughtUpAt } = crash;
        const { killed, resumed, caughtUp, showsRecovery } = spans;
        const next = crashes[index + 1];
        const nextKilled = next && spansOf(plot, next, followsReadings)?.killed;
        const isNamed = nextKilled === undefined || nextKilled - resumed > LABEL_PIXELS;
        // Past the right edge there is no room, so the word goes under the other.
        const recoveryLabel =
          caughtUp + LABEL_PIXELS / 2 > plot.width
            ? { x: killed - LABEL_GAP, y: 2 * LABEL_Y, textAnchor: 'end' as const }
            : { x: (caughtUpAt ? caughtUp : resumed) + LABEL_GAP, y: LABEL_Y };
        return (
          <g key={killedAt}>
            <g className="crash-outage">
              <rect x={killed} width={resumed - killed} height="100%" />
              {isNamed && (
                <text x={killed - LABEL_GAP} y={LABEL_Y} textAnchor="end">
                  worker down
                </text>
              )}
            </g>
            {showsRecovery && (
              <g className="crash-recovery">
                <rect x={resumed} width={caughtUp - resumed} height="100%" />
                {isNamed && <text {...recoveryLabel}>{caughtUpAt ? 'caught up' : 'catching up'}</text>}
              </g>
            )}
          </g>
        );
      })}
    </svg>
  );
}
