import { useCallback, useEffect, useRef, useState } from 'react';
import { io, type Socket } from 'socket.io-client';
import type { ClientEvents, Overview, ServerEvents } from '../../shared/protocol.ts';
import { LiveStore } from './live-store.ts';

const IDLE_BEAT_MS = 250;
/** The server sends something every second. Counted in timer beats, so that a stall of this page is no timeout. */
const MAX_SILENT_BEATS = 20;
const RETRY_MS = 2000;

interface Watching {
  overview: Overview;
  store: LiveStore;
  /** Asks for a snapshot and frames of one group, or of all. */
  watchGroup(group: string | undefined): void;
}

export type Feed =
  | { status: 'connecting' }
  | { status: 'unreachable'; refusal: string | null }
  /** The pipeline does not run, or its first snapshot has yet to come. */
  | { status: 'absent'; overview: Overview; isLost: boolean }
  | ({ status: 'live' } & Watching)
  | ({ status: 'stale'; since: number } & Watching);

/** Owns the socket. Follows the pipeline that is wanted, or the first if none is. */
export function useFeed(wanted: string | null): Feed {
  const [overview, setOverview] = useState<Overview>();
  const [store, setStore] = useState<LiveStore>();
  const [loss, setLoss] = useState<{ since: number; refusal: string | null }>();
  const socketRef = useRef<Socket<ServerEvents, ClientEvents>>(null);

  const listed = overview?.pipelines.find(({ name }) => wanted === null || name === wanted);
  const name = listed?.name ?? wanted;
  const watched = useRef(name);
  const watchedGroup = useRef<string>(undefined);

  useEffect(() => {
    const socket: Socket<ServerEvents, ClientEvents> = io({
      path: new URL('socket.io', document.baseURI).pathname,
      transports: ['websocket'],
      auth: (send) => send({ pipeline: watched.current ?? undefined, group: watchedGroup.current }),
      reconnectionDelay: 500,
      reconnectionDelayMax: RETRY_MS,
    });
    socketRef.current = socket;
    let current: LiveStore | undefined;
    let awaitsSnapshot = false;
    let retry: number | undefined;
    let silentBeats = 0;

    const onLost = (refusal: string | null) => {
      const since = Date.now() - silentBeats * IDLE_BEAT_MS;
      setLoss((earlier) => ({ since: earlier?.since ?? since, refusal }));
      silentBeats = 0;
      // Socket.IO gives up when either side refused or closed on purpose.
      if (!socket.active) retry = window.setTimeout(() => socket.connect(), RETRY_MS);
    };
    socket.on('disconnect', () => onLost(null));
    socket.on('connect_error', (error) => onLost(socket.active ? null : error.message));
    socket.onAny(() => {
      silentBeats = 0;
    });
    socket.on('overview', (next) => {
      if (next.pipelines.length === 0) current = undefined;
      setOverview(next);
      // If the pipeline runs, the loss ends with its snapshot: until then the store has data from before the loss.
      if (!next.pipelines.some(({ name }) => watched.current === null || name === watched.current)) setLoss(undefined);
    });
    socket.on('snapshot', (snapshot) => {
      awaitsSnapshot = false;
      if (current?.view.info.name === snapshot.info.name) current.replace(snapshot);
      else current = new LiveStore(snapshot);
      setStore(current);
      setLoss(undefined);
      socket.emit('drawn', snapshot.number);
    });
    socket.on('frame', (frame) => {
      if (awaitsSnapshot || frame.pipeline !== current?.view.info.name) return;
      awaitsSnapshot = !current.add(frame);
      if (awaitsSnapshot) socket.emit('watch', watched.current ?? frame.pipeline, watchedGroup.current);
      else socket.emit('drawn', frame.number);
    });
    const beat = setInterval(() => {
      if (!socket.connected || !current) return;
      // A frozen server or a cut cable closes nothing, and must not pass for an idle topic.
      if (++silentBeats > MAX_SILENT_BEATS) socket.disconnect();
      else current.idle(IDLE_BEAT_MS);
    }, IDLE_BEAT_MS);

    return () => {
      clearInterval(beat);
      clearTimeout(retry);
      socket.off().close();
    };
  }, []);

  useEffect(() => {
    if (name === null || name === watched.current) return;
    watched.current = name;
    socketRef.current?.emit('watch', name, watchedGroup.current);
  }, [name]);

  const watchGroup = useCallback((group: string | undefined) => {
    if (group === watchedGroup.current) return;
    watchedGroup.current = group;
    if (watched.current !== null) socketRef.current?.emit('watch', watched.current, group);
  }, []);

  if (overview && store && store.view.info.name === listed?.name) {
    const watching = { overview, store, watchGroup };
    return loss ? { status: 'stale', ...watching, since: loss.since } : { status: 'live', ...watching };
  }
  if (overview) return { status: 'absent', overview, isLost: !!loss };
  return loss ? { status: 'unreachable', refusal: loss.refusal } : { status: 'connecting' };
}
