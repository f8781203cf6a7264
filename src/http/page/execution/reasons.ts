/** Why an execution is stuck: in a few words, and with what to do. A later server may have a reason that is not here. */
export const REASONS: Partial<Record<string, { brief: string; remedy: string }>> = {
  compensationFailed: {
    brief: 'A step was not undone',
    remedy: 'A step could not be undone. Mend the cause, then resume to finish the rollback.',
  },
  irreversible: {
    brief: 'It cannot roll back',
    remedy: 'A step failed after the point of no return. Mend the cause, then resume to go on.',
  },
  held: {
    brief: 'It is held',
    remedy: 'It stopped at a failure, and undid nothing. Mend the cause and go on, or roll it back.',
  },
  abandoned: {
    brief: 'An attempt may still run',
    remedy: 'An attempt ignored its abort, and may still take effect. Once it is surely over, resume.',
  },
  definitionChanged: {
    brief: 'Its saga has changed',
    remedy: 'The saga no longer fits the steps that have run. Deploy a version that does, then resume.',
  },
  unreadable: {
    brief: 'Its log is unreadable',
    remedy: 'Its stored log cannot be read. Restore the log, or upgrade the worker that read it, then resume.',
  },
  unwritable: {
    brief: 'The store refuses it',
    remedy: 'The store keeps refusing one of its writes. Mend the cause, then resume.',
  },
  crashLoop: {
    brief: 'Its workers keep dying',
    remedy: 'Workers keep dying while they run it. Mend the cause, then resume.',
  },
};
