import { useEffect, useEffectEvent } from 'react';
import { useView } from '../address/use-view.ts';
import { Button } from '../controls/buttons.tsx';

/** The wall is in the address, so it outlasts a reload and needs no browser that allows a full screen. */
export function WallButton({ subject }: { subject: string }) {
  const { view, changeView } = useView();
  const isWall = view.screen === 'wall';
  const followBrowser = useEffectEvent(() => document.fullscreenElement || changeView({ screen: 'alarms' }));
  useEffect(() => {
    if (!isWall) return;
    const listener = () => void followBrowser();
    document.addEventListener('fullscreenchange', listener);
    return () => {
      document.removeEventListener('fullscreenchange', listener);
      if (document.fullscreenElement) void document.exitFullscreen();
    };
  }, [isWall]);
  const toggle = () => {
    changeView({ screen: isWall ? 'alarms' : 'wall' });
    if (!isWall) document.documentElement.requestFullscreen?.().catch(() => {});
  };
  return (
    <>
      {isWall && <b className="wall-subject clipped">{subject}</b>}
      <Button className="wall-button" onClick={toggle}>
        {isWall ? 'Leave full screen' : 'Full screen'}
      </Button>
    </>
  );
}
