// A worker process of the rate case. When asked, it tells how many writes waiting has cost it.
import { createEngine, type Store } from 'rxjs-juggle/engine';
import { saga, storeAt } from './rate.shared.js';

const real = storeAt(process.argv[2]!);
const writes = { parks: 0, swaps: 0 };
const store: Store = {
  ...real,
  write: (batch) => {
    writes.parks += batch.filter(({ type }) => type === 'park').length;
    return real.write(batch);
  },
  swapRate: async (name, rate) => {
    const answer = await real.swapRate(name, rate);
    if (answer.swapped) writes.swaps++;
    return answer;
  },
};

process.on('disconnect', () => process.exit());
process.on('message', () => process.send?.(writes));
createEngine({ sagas: [saga], store })
  .work({ maxConcurrent: 50 })
  .subscribe();
