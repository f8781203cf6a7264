import { Validator } from '@seriousme/openapi-schema-validator';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { expect } from 'vitest';
import { OPTIONAL_ACTIONS } from '../../src/http/Api.js';
import { openApiDocument } from '../../src/http/openapi.js';

// Clients must allow new fields and values, but here one that the document lacks is a fault.
const document = JSON.parse(JSON.stringify(openApiDocument('', new Set(OPTIONAL_ACTIONS))), (_, value) => {
  if (value?.examples) return { ...value, enum: value.examples };
  return value?.properties ? { ...value, additionalProperties: false } : value;
});
const ajv = new Ajv2020({ strict: false }).addSchema(document, 'api');

export const validateDocument = (served) => new Validator().validate(served);

export function expectSchema(name: string, value: unknown) {
  ajv.validate(`api#/components/schemas/${name}`, value);
  expect(ajv.errors).toBeNull();
}

/** Fails unless the document describes this answer. A route that it lacks must be a 404 problem. */
export function expectDocumented(method: string, path: string, response: Response, body: unknown) {
  const template = path.split('?')[0].replace(/^\/executions\/[^/]+/, '/executions/{id}');
  const operation = document.paths[template]?.[method.toLowerCase()];
  if (!operation || body?.detail?.startsWith('There is no route')) {
    expect(response.status).toBe(404);
    return expectSchema('Problem', body);
  }
  const described = operation.responses[response.status];
  expect(described, `${response.status} of ${method} ${template}`).toBeDefined();
  for (const name of Object.keys(described.headers ?? {})) expect(response.headers.has(name)).toBe(true);
  if (!described.content) return expect(body).toBeUndefined();

  const type = response.headers.get('content-type').split(';')[0];
  expect(Object.keys(described.content)).toContain(type);
  const name = described.content[type].schema.$ref?.split('/').at(-1);
  if (name) expectSchema(name, body);
}
