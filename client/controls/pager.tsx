import { formatCount } from '../../shared/format.ts';
import { Button } from './buttons.tsx';

interface Props {
  skip: number;
  take: number;
  total: number;
  onSkip(skip: number): void;
}

/** Nothing, if all rows fit on the first page. */
export function Pager({ skip, take, total, onSkip }: Props) {
  if (total <= take && skip === 0) return null;
  return (
    <span className="row pushed">
      <span className="number muted">
        {formatCount(skip + 1)}–{formatCount(Math.min(skip + take, total))} of {formatCount(total)}
      </span>
      <Button disabled={skip === 0} onClick={() => onSkip(skip - take)}>
        Previous
      </Button>
      <Button disabled={skip + take >= total} onClick={() => onSkip(skip + take)}>
        Next
      </Button>
    </span>
  );
}
