import type { ComponentProps, MouseEvent } from 'react';
import { useView } from './use-view.ts';
import { searchOf, type View } from './view.ts';

/** A link to another view, which is followed without loading the page again. */
export function ViewLink({ to, ...rest }: { to: Partial<View> } & ComponentProps<'a'>) {
  const { view, changeView } = useView();
  const search = searchOf({ ...view, ...to });
  const follow = (event: MouseEvent) => {
    // These open another tab or window.
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    if (search === searchOf(view)) return;
    changeView(to);
    scrollTo(0, 0);
  };
  return <a href={`?${search}`} onClick={follow} {...rest} />;
}
