import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { io } from 'socket.io-client';
import { onTestFinished } from 'vitest';
import { SidestreamError } from '../base/errors.ts';
import { folderWith } from '../base/folder.rig.ts';
import { Revisions } from '../model/revisions.ts';
import { startDashboard } from './server.ts';

/** A pipeline whose commits the test makes by hand. */
export function handDriven(name = 'plant') {
  const ticks = [];
  const revisions = [{ revision: 1, threshold: 30, bands: ['low', 'high'], keys: {}, keyChanges: {}, keyCount: 0 }];
  const parts = { info: { name }, newest: { bands: [[], []], rejected: [], outputs: {} }, steps: [] };
  const pipeline = {
    plan: { name, read: {}, outputs: {} },
    state: 'running',
    status: () => ({
      state: pipeline.state,
      warnings: [],
      counted: true,
      inForce: 1,
      totals: { in: ticks.length, bands: { low: ticks.length, high: 0 }, rejected: 0 },
      reasons: {},
      written: {},
      lag: null,
      workers: [],
      webhooks: [],
      gaps: [],
    }),
    view: () => ({ ...parts, status: pipeline.status(), rule: revisions.at(-1) }),
    ticksAfter: (at) => ticks.filter((tick) => tick.at > at),
    history: () => ({ revisions: Object.assign(new Revisions(), { changes: revisions }), cutovers: new Map() }),
    totalsByRevision: () => new Map(),
    async changeRule({ basedOn, ...change }) {
      if (basedOn !== revisions.length)
        throw new SidestreamError('conflict', 'stale_revision', 'The rule has changed.');
      revisions.push({ ...revisions.at(-1), ...change, revision: basedOn + 1 });
      return revisions.at(-1);
    },
    commit: (points = []) => ticks.push({ at: ticks.length + 1, points }),
  };
  return pipeline;
}

export async function serve(options = {}) {
  const pipeline = handDriven();
  const pipelines = new Map([['plant', pipeline]]);
  const logged = [];
  const note = (message) => logged.push(message);
  const log = { info: note, warn: note, error: note };
  const state = folderWith()();
  const dashboard = await startDashboard(pipelines, { host: '127.0.0.1', port: 0, state, ...options }, log);
  onTestFinished(() => dashboard.close());
  const port = /:(\d+)/.exec(options.publicUrl ? logged[0] : dashboard.url)[1];
  const origin = `http://127.0.0.1:${port}`;

  /** Not `fetch`, which will not send a Host of the caller's choice. */
  async function call(method, path, { body, headers } = {}) {
    const reply = await new Promise((resolve, reject) => {
      request(origin + path, { method, headers }, resolve)
        .on('error', reject)
        .end(typeof body === 'object' ? JSON.stringify(body) : body);
    });
    const content = await text(reply);
    const isJson = reply.headers['content-type']?.includes('json');
    return { status: reply.statusCode, headers: reply.headers, body: isJson ? JSON.parse(content) : content };
  }

  function connect(settings = {}) {
    const socket = io(origin, { transports: ['websocket'], reconnection: false, forceNew: true, ...settings });
    onTestFinished(() => socket.close());
    const got = { overview: [], snapshot: [], frame: [] };
    socket.onAny((event, payload) => got[event].push(payload));
    const admitted = new Promise((resolve) => {
      socket.on('snapshot', () => resolve(true)).on('connect_error', () => resolve(false));
    });
    return { socket, got, admitted };
  }

  return { url: dashboard.url, close: dashboard.close, origin, state, pipeline, pipelines, logged, call, connect };
}
