import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

const src = fileURLToPath(new URL('src', import.meta.url));
const HEAVY = 'test/**/*.heavy.test.ts';

export default defineConfig({
  resolve: {
    alias: [
      { find: /^rxjs-juggle$/, replacement: `${src}/index.ts` },
      { find: /^rxjs-juggle\/(\w+)$/, replacement: `${src}/$1/index.ts` },
    ],
  },
  test: {
    projects: [
      // Loading the source takes longer than most of these tests, so they share their modules.
      { extends: true, test: { name: 'quick', include: ['test/**/*.test.ts'], exclude: [HEAVY], isolate: false } },
      {
        extends: true,
        test: {
          name: 'heavy',
          include: [HEAVY],
          typecheck: { enabled: true, include: ['test/**/*.test-d.ts'], tsconfig: 'tsconfig.types.json' },
        },
      },
    ],
    // Heavy tests spend much of their time waiting for servers and timers.
    maxWorkers: '150%',
    execArgv: ['--expose-gc'],
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
});
