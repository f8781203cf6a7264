import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { ExecutionScreen } from './execution/ExecutionScreen.js';
import { ListScreen } from './list/ListScreen.js';
import { SearchScreen } from './list/SearchScreen.js';
import { Slot } from './parts/Slot.js';
import { linkTo, type Route, useRoute } from './route.js';
import { LimitsScreen } from './settings/LimitsScreen.js';
import { SchedulesScreen } from './settings/SchedulesScreen.js';
import { Tools } from './Tools.js';

export function App(): VNode {
  const route = useRoute();
  const lastList = useRef(linkTo({}));
  const screen = screenOf(route, lastList.current);
  if (screen.key === 'list') lastList.current = linkTo(route);
  useLayoutEffect(() => {
    scrollTo(0, 0);
  }, [screen.key]);

  return (
    <>
      <Slot name="tools">
        <Tools {...route} />
      </Slot>
      {screen}
    </>
  );
}

/** A screen keeps its state, and the page its position, for as long as the key stays. */
function screenOf(route: Route, listLink: string): VNode {
  const { section, id, search, cursor } = route;
  if (section === 'schedules') return <SchedulesScreen key="schedules" cursor={cursor} />;
  if (section === 'limits') return <LimitsScreen key="limits" />;
  if (id) return <ExecutionScreen key={`id ${id}`} id={id} listLink={listLink} />;
  if (search) return <SearchScreen key={`search ${search}`} text={search} />;
  return <ListScreen key="list" route={route} />;
}
