import { setUp } from './set-up.js';

// `prepare` runs in the middle of npm's own install.
await setUp({ mayInstall: process.env.npm_lifecycle_event !== 'prepare' });
