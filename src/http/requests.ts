import { aName, isObject, optional, quote, textRule } from '../../operators/support/check.js';
import { aLabel, anId, checkArgument, matching } from '../engine/contract/arguments.js';
import type { ListOptions } from '../engine/contract/Listing.js';
import type { PageOptions } from '../engine/contract/History.js';
import { checkStorable } from '../engine/encoding/valueLimits.js';
import { Problem } from './Problem.js';

const MAX_BODY_BYTES = 1024 * 1024;
/** Lower than the engine's, because `present` needs every execution of a page read whole. */
export const MAX_LIMIT = 200;
/** Higher than the engine's, because each request reads the execution whole to authorize it. */
export const MAX_HISTORY_LIMIT = 10_000;

/** The body of `POST /executions`. */
export interface Submission {
  readonly saga: string;
  readonly input: unknown;
  readonly id?: string;
}

/** No form can send this type, and no other site's script without a preflight, so it guards against forged requests. */
export function requireJson({ headers }: Request): void {
  const type = headers.get('content-type');
  if (!/^application\/json\s*(;|$)/i.test(type ?? '')) {
    throw new Problem(415, `Content-Type must be application/json, but is ${type === null ? 'missing' : quote(type)}`);
  }
}

export async function readSubmission(request: Request): Promise<Submission> {
  const { saga, input, id } = await readFields(request, ['saga', 'input', 'id']);
  checkArgument('saga', saga, aLabel);
  checkArgument('id', id, optional(anId));
  // Now, so that neither `authorize` nor a recursive schema meets input deep enough to overflow the stack.
  checkStorable(input, 'The input');
  return { saga, input, id } as Submission;
}

export async function readSignal(request: Request): Promise<{ path: string; value: unknown }> {
  const { path, value } = await readFields(request, ['path', 'value']);
  checkArgument('path', path, aName);
  checkStorable(value, 'The value');
  return { path: path as string, value };
}

/** The body may be left out, as that of a cancel may. The engine checks the note. */
export async function readDiscard(request: Request): Promise<{ note?: string }> {
  return readFields(request, ['note'], '{}');
}

async function readFields(request: Request, names: readonly string[], ifEmpty = ''): Promise<Record<string, unknown>> {
  requireJson(request);
  const body = await readJson(request, ifEmpty);
  const shape = `{ ${names.join(', ')} }`;
  if (!isObject(body) || Array.isArray(body)) throw new Problem(400, `The body must be an object: ${shape}`);
  const other = Object.keys(body).find((name) => !names.includes(name));
  if (other !== undefined) throw new Problem(400, `The body may have ${shape}, but has ${quote(other)}`);
  return body;
}

async function readJson(request: Request, ifEmpty: string): Promise<unknown> {
  const tooLarge = new Problem(413, 'The body is larger than 1 MiB');
  if (Number(request.headers.get('content-length')) > MAX_BODY_BYTES) throw tooLarge;

  let bytes = 0;
  const counter = new TransformStream<Uint8Array<ArrayBuffer>, BufferSource>({
    transform(chunk, controller) {
      bytes += chunk.byteLength;
      if (bytes > MAX_BODY_BYTES) throw tooLarge;
      controller.enqueue(chunk);
    },
  });
  try {
    // To cancel the body would close the connection before the client has its answer.
    const body = await new Response(request.body?.pipeThrough(counter, { preventCancel: true })).arrayBuffer();
    return JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(body) || ifEmpty);
  } catch (error) {
    throw error === tooLarge ? error : new Problem(400, `The body is not JSON: ${(error as Error).message}`);
  }
}

/** A filter that was passed over would answer with everything, and one that is given twice with half. */
export function checkParameters(request: Request, known: readonly string[] = []): void {
  const query = new URL(request.url).searchParams;
  for (const name of query.keys()) {
    if (!known.includes(name)) {
      throw new Problem(400, `The query may have ${known.join(', ') || 'no parameter'}, but has ${quote(name)}`);
    }
    if (query.getAll(name).length > 1) throw new Problem(400, `The query has ${name} more than once`);
  }
}

/** A parameter of the query, in which an empty value is no value. */
export function readParameter(request: Request, name: string): string | undefined {
  return new URL(request.url).searchParams.get(name) || undefined;
}

const aFlag = matching('true or false', /^(true|false)$/);

export function readFlag(request: Request, name: string): boolean | undefined {
  const flag = readParameter(request, name);
  checkArgument(name, flag, optional(aFlag));
  return flag === undefined ? undefined : flag === 'true';
}

export const PAGE_PARAMETERS = ['limit', 'cursor'];

/** The engine checks the cursor. */
export function readPageOptions(request: Request, maxLimit = MAX_LIMIT): PageOptions {
  const limit = readParameter(request, 'limit');
  const aLimit = textRule(
    `an integer from 1 to ${maxLimit}`,
    (text) => /^[1-9]\d*$/.test(text as string) && Number(text) <= maxLimit,
  );
  checkArgument('limit', limit, optional(aLimit));
  return { cursor: readParameter(request, 'cursor'), limit: limit ? Number(limit) : undefined };
}

export const LIST_PARAMETERS = ['status', 'saga', 'partition', 'waitingForSignal', ...PAGE_PARAMETERS];

/** The query of `GET /executions`. The engine checks the filters. */
export function readListOptions(request: Request): ListOptions {
  return {
    status: readParameter(request, 'status') as ListOptions['status'],
    saga: readParameter(request, 'saga'),
    partition: readParameter(request, 'partition'),
    waitingForSignal: readFlag(request, 'waitingForSignal'),
    ...readPageOptions(request),
  };
}
