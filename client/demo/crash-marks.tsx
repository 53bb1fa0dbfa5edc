import './demo.css';
import { type Plot, xOf } from '../charts/plot.ts';
import { usePipeline } from '../pipeline/context.ts';

/** Catching up is often over in a moment, and so is an outage on a long range. */
const LEAST_PIXELS = 4;
/** On a long range, only the newest of the crashes that lie this close is named. */
const LABEL_PIXELS = 150;
const LABEL_GAP = 5;
const LABEL_Y = 15;

/** Shades when a worker was down and when it caught up. The demo's readings have the present time, so this fits any chart. */
export function CrashMarks({ plot }: { plot: Plot }) {
  const crashes = usePipeline().info.demo?.crashes;
  if (!crashes?.length) return null;
  const xOrEnd = (time: number | undefined) => (time === undefined ? plot.width : xOf(plot, time));
  return (
    <svg className="crash-marks" aria-hidden="true">
      {crashes.map(({ killedAt, resumedAt, caughtUpAt, failure }, index) => {
        const resumed = xOrEnd(resumedAt);
        const killed = Math.min(xOf(plot, killedAt), resumed - LEAST_PIXELS);
        const isNamed =
          index === crashes.length - 1 || xOf(plot, crashes[index + 1]!.killedAt) - resumed > LABEL_PIXELS;
        const caughtUp = Math.max(xOrEnd(caughtUpAt), resumed + LEAST_PIXELS);
        if ((failure && !caughtUpAt) || caughtUp < 0 || killed > plot.width) return null;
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
            {resumedAt && (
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
