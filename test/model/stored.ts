import { reviveValue } from '../../src/engine/encoding/valueEncoding.js';

/** A stored record as the laws read it. */
export function recordOf(text: string) {
  const record = JSON.parse(text);
  return { ...record, output: 'output' in record ? reviveValue(record.output, record.v).unpack() : undefined };
}
