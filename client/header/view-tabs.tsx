import { formatCount } from '../../shared/format.ts';
import { useView } from '../address/use-view.ts';
import { ViewLink } from '../address/view-link.tsx';
import { attentionText, type Summary } from '../alarms/summary.ts';

/** A count that may be out of date has a question mark, so that a missing count always means none. */
export function ViewTabs({ summary: { needAttention, critical, doubts, watched } }: { summary: Summary }) {
  const isSplit = useView().view.screen === 'split';
  const doubt = watched.length > 0 ? doubts[0] : undefined;
  const count = needAttention > 0 ? (needAttention > 999 ? '999+' : formatCount(needAttention)) : '';
  const said = [doubt && `${doubt.label}, so alarms may be missing`, count && attentionText(needAttention)];
  return (
    <nav className="view-tabs" aria-label="Views">
      <ViewLink to={{ screen: 'split' }} aria-current={isSplit ? 'page' : undefined}>
        Split
      </ViewLink>
      <ViewLink
        to={{ screen: 'alarms' }}
        aria-current={isSplit ? undefined : 'page'}
        title={said.filter(Boolean).join('. ') || undefined}
      >
        Alarms
        {(count || doubt) && (
          <b className="view-count number" aria-hidden="true" data-critical={critical > 0 || doubt?.tone === 'failure'}>
            {count}
            {doubt && '?'}
          </b>
        )}
      </ViewLink>
    </nav>
  );
}
