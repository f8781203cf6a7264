import { of } from 'rxjs';
import { runSaga } from 'rxjs-juggle';
import { signUp } from './signUp.js';

const events$ = of('acme', 'globex').pipe(runSaga(signUp));

await events$.forEach((event) => {
  if (event.type === 'completed') console.log(`ready: ${event.outputs.site}`);
  if (event.type === 'failed') console.log(`failed: ${String(event.error)}`);
});
