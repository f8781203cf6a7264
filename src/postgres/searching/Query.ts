import type { Database } from '../connection/database.js';
import { ENTRY_POINT } from '../sql/language.js';

/** Runs SQL that was put together for one filter, with the caller's own rights and the settings of any function. */
export const QUERY_FUNCTION = `
create or replace function juggle_query(query text, bound text[]) returns setof json ${ENTRY_POINT} as $$
begin
  return query execute query using bound;
end $$;`;

/** One statement in the making. Its values never become part of its text. */
export class Query {
  readonly #values: string[] = [];

  /** Gives the SQL that stands for a value. */
  bind(value: string | number | boolean, type = 'text'): string {
    return `($1[${this.#values.push(String(value))}]::${type})`;
  }

  /** @param text Gives one column, of JSON. */
  run<Answer>(db: Database, text: string): Promise<Answer[]> {
    return db.rowsOf('juggle_query', text, this.#values);
  }
}
