import { pathToFileURL } from 'node:url';
import { MAIN, setUp } from './set-up.js';

await setUp();
// npm runs scripts in the project's folder, but the user's paths are relative to their own.
if (process.env.npm_lifecycle_event === 'start') process.chdir(process.env.INIT_CWD ?? '.');
// In this very process, so that signals and the exit code need no forwarding.
process.argv[1] = MAIN;
await import(pathToFileURL(MAIN).href);
