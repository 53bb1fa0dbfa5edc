import react from '@vitejs/plugin-react';
import { defineConfig } from 'vite';
import { notices } from './scripts/notices.js';

export default defineConfig({
  root: 'client',
  // Relative addresses let a reverse proxy serve the page under any path.
  base: './',
  plugins: [react(), notices()],
  build: { outDir: '../dist/client', emptyOutDir: true, chunkSizeWarningLimit: 1000 },
});
