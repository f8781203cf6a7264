import { toInteger } from '../../engine/store/sql/toInteger.js';
import type { Filter } from '../../engine/store/Store.js';
import type { Context } from '../Context.js';
import { choosePath } from './choosePath.js';
import { matches } from './matches.js';
import { Query } from './Query.js';

export async function prune({ db }: Context, filter: Filter, most: number): Promise<number> {
  const query = new Query();
  const limit = query.bind(toInteger(most), 'bigint');
  const path = await choosePath(db, filter);
  const found = matches({ filter, path, columns: 'id', limit, order: 'asc', locking: 'for update skip locked' }, query);

  const [count = 0] = await query.run<number>(
    db,
    `with pruned as (
       delete from juggle_executions where id = any(array(select id from (${found}) found limit ${limit}))
       returning position, labels
     ), logs as (
       delete from juggle_writes where execution = any(array(select position from pruned))
     ), signals as (
       delete from juggle_signals where execution = any(array(select position from pruned))
     ), unlabelled as (
       delete from juggle_labels where ctid = any(array(
         select (select ctid from juggle_labels where key = label.key and value = label.value and execution = position)
         from pruned, jsonb_each_text(labels) label
       ))
     )
     select to_json(count(*)) from pruned`,
  );
  return count;
}
