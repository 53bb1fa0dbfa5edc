import './flow.css';
import { formatCount, formatCountOf, formatRate, formatShare } from '../../shared/format.ts';
import type { PipelineInfo, Status } from '../../shared/status.ts';
import { watchesOf } from '../../shared/watch.ts';
import type { Preview } from '../../shared/window.ts';
import type { LiveStore } from '../connection/live-store.ts';
import type { LiveRule } from '../connection/own-keys.ts';
import { useStatus } from '../connection/use-live.ts';
import { useShowDetail } from '../pipeline/detail.ts';
import { groupText, valueName } from '../pipeline/labels.tsx';
import { isDown } from '../pipeline/state-label.ts';
import { faultCount } from '../rejected/reasons.ts';
import { bandColour, bandSymbol } from '../theme/colours.ts';
import {
  type Branch,
  branchesOf,
  committedCount,
  draftCounts,
  guaranteeOf,
  isRejected,
  routeText,
} from './branches.ts';
import { Inflow, Ribbons } from './ribbons.tsx';

interface Props {
  store: LiveStore;
  /** Null until the pipeline has read it. */
  rule: LiveRule | null;
  isConnected: boolean;
  /** Stops the motion. The counts go on, as routing does. */
  isPaused?: boolean;
  /** A draft's preview, and the group that it covers. */
  draft?: { preview: Preview; group: string | null };
}

/** The source, the rule and every output, with the totals since the pipeline's start. */
export function FlowStrip({ store, rule, isConnected, isPaused, draft }: Props) {
  const show = useShowDetail();
  const status = useStatus(store);
  const { info } = store.view;
  const bands = rule?.bands ?? [];
  const isFlowing = status.counted && isConnected && !isDown(status.state) && status.state !== 'finished';
  const guarantee = guaranteeOf(info);

  const rows = branchesOf(info, bands).map((branch) => {
    const count = committedCount(status, branch);
    const drafted = draft ? draftCounts(draft.preview, branch) : null;
    const [part, whole] = draft && drafted ? [drafted.is, draft.preview.in] : [count ?? 0, status.totals.in];
    const band = branch.takes.length === 1 ? bands.indexOf(branch.takes[0]!) : -1;
    const isFaulty = isRejected(branch) && faultCount(status) > 0;
    return {
      ...branch,
      count,
      share: whole && part / whole,
      isDrafted: !!drafted && drafted.was !== drafted.is,
      effect: draft && drafted && effectText(branch, drafted, draft.preview),
      symbol: band < 0 ? '' : `${bandSymbol(band, bands.length)} `,
      colour: band >= 0 ? bandColour(band, bands.length) : isFaulty ? 'var(--failure)' : 'var(--muted)',
    };
  });

  return (
    <section className="card flow" aria-label="Flow">
      <div className="flow-source">
        <button type="button" className="flow-details" onClick={() => show({ kind: 'flow' })}>
          <b className="clipped" title={info.source.name}>
            {info.source.label} {info.source.name}
          </b>{' '}
          <span className="small muted">
            Details <span aria-hidden="true">›</span>
          </span>
        </button>
        <ul className="flow-totals number muted clipped" aria-label="Totals">
          <li>
            {formatCount(status.counted ? status.totals.in : null)} <span className="flow-unit">readings </span>in
          </li>
          {isFlowing && paceTexts(status).map((text, index) => <li key={index}>{text}</li>)}
        </ul>
        <p className={`flow-guarantee clipped ${guarantee.isExact ? 'good' : 'muted'}`}>
          {guarantee.isExact && <span aria-hidden="true">✓ </span>}
          {guarantee.text}
        </p>
      </div>
      <Inflow store={store} perSecond={isFlowing && !isPaused ? (status.rate?.in ?? 0) : 0} />
      <div className="flow-rule" data-drafted={!!draft}>
        <b className="clipped">{ruleTitle(info, rule)}</b>
        <span className={`small clipped ${draft ? 'drafted' : 'muted'}`}>
          {draft
            ? `draft, tried on ${draft.group === null ? 'the range below' : groupText(draft.group)}`
            : ruleRemark(info, rule)}
        </span>
      </div>
      <Ribbons ribbons={rows} />
      <ul className="flow-branches" aria-label="Outputs">
        {rows.map((row) => {
          const stuck = status.webhooks.find(({ output, failure }) => failure && row.id === `output ${output}`);
          const count = <b className="number">{formatCount(row.count)}</b>;
          return (
            <li key={row.id} aria-label={row.name}>
              <b className="clipped" style={{ color: row.colour }}>
                <span aria-hidden="true">{row.symbol}</span>
                {row.name}
              </b>
              <span className={`flow-route ${stuck ? 'caution' : 'muted'}`} title={routeText(row)}>
                <span className="clipped">
                  {stuck && `stuck, ${formatCount(stuck.waiting)} waiting · `}
                  {row.role}
                  {row.sinks && ' → '}
                </span>
                {row.sinks && (
                  <span className="flow-sinks clipped clipped-start">
                    <bdi>{row.sinks}</bdi>
                  </span>
                )}
              </span>
              {row.isDrafted && <span className="flow-effect number drafted">{row.effect}</span>}
              {isRejected(row) && status.totals.rejected > 0 ? (
                <button type="button" className="flow-rejected link" onClick={() => show({ kind: 'rejected' })}>
                  {count}
                  <span className="unseen"> rejected</span>
                </button>
              ) : (
                count
              )}
            </li>
          );
        })}
      </ul>
    </section>
  );
}

/** A rate or lag that is not known is left out. A lag of under a second's readings counts as up to date. */
function paceTexts({ rate, lag }: Status): string[] {
  const texts = rate ? [formatRate(rate.in)] : [];
  if (lag !== null) texts.push(lag > (rate?.in ?? 0) ? `${formatCount(lag)} behind` : 'up to date');
  return texts;
}

/** Events of alarms are no share of the readings. The others' shares are those that the preview gives. */
function effectText({ takes }: Branch, { was, is }: { was: number; is: number }, preview: Preview): string {
  const whole = preview.in - (takes.includes('rejected') ? 0 : preview.rejected);
  const text = (count: number) => (takes.includes('episodes') ? formatCount(count) : formatShare(count, whole));
  return `${text(was)} → ${text(is)}`;
}

function ruleTitle({ read, group }: PipelineInfo, rule: LiveRule | null): string {
  if (rule?.bands.length === 1) return 'No rule';
  const value = valueName(read.value) ?? 'value';
  return group ? `${value}, by ${group}` : `Split by ${value}`;
}

function ruleRemark({ hasProcessFunction }: PipelineInfo, rule: LiveRule | null): string {
  if (!rule) return 'not started yet';
  const watches = watchesOf(rule).length;
  return [
    hasProcessFunction ? 'process function' : `revision ${rule.revision}`,
    watches > 0 && formatCountOf(watches, 'alarm rule'),
  ]
    .filter(Boolean)
    .join(' · ');
}
