/** The words of JSON Schema that say what to type. */
interface JsonSchema {
  readonly type?: string | readonly string[];
  readonly format?: string;
  readonly const?: unknown;
  readonly enum?: readonly unknown[];
  readonly anyOf?: readonly JsonSchema[];
  readonly oneOf?: readonly JsonSchema[];
  readonly items?: JsonSchema;
  readonly properties?: Readonly<Record<string, JsonSchema>>;
  readonly required?: readonly string[];
}

/** A schema in one line: `{ "by": string, "level"?: "low" | "high" }`. */
export function shapeOf(schema: JsonSchema): string {
  const { type = 'any', format, items, properties, required = [] } = schema;
  const values = 'const' in schema ? [schema.const] : schema.enum;
  const choices = values?.map((value) => JSON.stringify(value)) ?? (schema.anyOf ?? schema.oneOf)?.map(shapeOf);
  if (choices) return choices.join(' | ');
  if (items) return `[${shapeOf(items)}, …]`;
  if (!properties) return [type].flat().join(' | ') + (format ? ` (${format})` : '');
  const fields = Object.entries(properties).map(
    ([name, field]) => `${JSON.stringify(name)}${required.includes(name) ? '' : '?'}: ${shapeOf(field)}`,
  );
  return `{ ${fields.join(', ')} }`;
}
