import { NOW } from './language.js';

/** Whether the store refuses values that no codec has sealed. */
export const IS_SEALED = `exists (select from juggle_flags where name = 'sealed')`;

/** Whether any process has lately watched an execution. Until one has, appends send no hints. */
export const IS_WATCHED = `exists (select from juggle_flags where name = 'watched' and until > ${NOW})`;
