import type { VNode } from 'preact';
import { moment } from '../parts/format.js';
import { linkTo, type Route } from '../route.js';
import { labelsOf, withLabels } from './filter.js';

const NAMES = {
  partition: 'Partition',
  idPrefix: 'Id starts with',
  version: 'Version',
  createdAfter: 'Submitted after',
  createdBefore: 'Submitted before',
};

/** Each filter that is set, as a link that takes it away. */
export function Chips({ filters }: { filters: Route }): VNode {
  const chip = (name: string, value: string, without: Route): VNode => (
    <a class="button chip" href={linkTo(without)}>
      {name} <bdi>{value}</bdi>
    </a>
  );
  return (
    <>
      {Object.entries(NAMES).map(([key, name]) => {
        const value = filters[key as keyof typeof NAMES];
        const isMoment = key.startsWith('created') && /^\d{1,15}$/.test(value ?? '');
        return value && chip(name, isMoment ? moment(Number(value)) : value, { ...filters, [key]: undefined });
      })}
      {Object.entries(labelsOf(filters)).map(([name, value]) =>
        chip('Label', `${name}=${value}`, withLabels(filters, { [name]: undefined })),
      )}
    </>
  );
}

/** A form that adds to the filters. */
export function MoreFilters({ filters }: { filters: Route }): VNode {
  const add = (event: Event & { currentTarget: HTMLFormElement }): void => {
    event.preventDefault();
    const fields = new FormData(event.currentTarget);
    const typed = (name: string): string => (fields.get(name) as string).trim();
    const time = (name: 'createdAfter' | 'createdBefore'): string | undefined =>
      typed(name) ? String(new Date(typed(name)).getTime()) : filters[name];
    const [, name, value] = /^(.+?)\s*=\s*(.+)$/.exec(typed('label')) ?? [];
    location.hash = linkTo({
      ...withLabels(filters, name ? { [name]: value } : {}),
      version: typed('version') || filters.version,
      createdAfter: time('createdAfter'),
      createdBefore: time('createdBefore'),
    });
    event.currentTarget.reset();
  };

  return (
    <details class="further">
      <summary>More filters</summary>
      <form onSubmit={add}>
        <label>
          Label
          <input name="label" placeholder="name=value" pattern="\s*\S.*=.*\S\s*" title="A name, =, and a value" />
        </label>
        <label>
          Version
          <input name="version" type="number" min={1} />
        </label>
        <label>
          {NAMES.createdAfter}
          <input name="createdAfter" type="datetime-local" min="1970-01-02T00:00" />
        </label>
        <label>
          {NAMES.createdBefore}
          <input name="createdBefore" type="datetime-local" min="1970-01-02T00:00" />
        </label>
        <button class="button">Filter</button>
      </form>
    </details>
  );
}
