import { defineSaga } from 'rxjs-juggle';
import { createEngine, memoryStore } from 'rxjs-juggle/engine';
import { createApi } from 'rxjs-juggle/http';
import { z } from 'zod';

const report = defineSaga('report')
  .input(z.object({ month: z.string() }))
  .step('render', { execute: ({ input }) => ({ url: `/reports/${input.month}.pdf` }) });

export const engine = createEngine({ sagas: [report], store: memoryStore() });

/** Stands in for your sessions. */
async function userOf(request: Request) {
  const users = new Map([
    ['session=a', { id: 'customer-1', isOperator: false }],
    ['session=b', { id: 'operator-1', isOperator: true }],
  ]);
  return users.get(request.headers.get('cookie') ?? '');
}

export const api = createApi(engine, {
  basePath: '/jobs',
  authorize: async (request, { type }) => {
    const user = await userOf(request);
    if (!user) return false;
    if (user.isOperator) return true;
    return type !== 'resume' && { owner: user.id };
  },
  ownerSagas: ['report'],
  present: async (execution, request) => {
    const user = await userOf(request);
    return user?.isOperator ? execution : { outputs: execution.outputs };
  },
});
