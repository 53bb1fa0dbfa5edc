import { useEffect, useEffectEvent } from 'react';

/** Listens to an event of the browser window while the component is mounted. */
export function useListener<K extends keyof WindowEventMap>(type: K, listener: (event: WindowEventMap[K]) => void) {
  const onEvent = useEffectEvent(listener);
  useEffect(() => {
    addEventListener(type, onEvent);
    return () => removeEventListener(type, onEvent);
  }, [type]);
}
