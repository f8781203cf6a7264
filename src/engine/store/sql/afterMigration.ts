/** Gives a wrapper that holds calls back until `migrate` has succeeded once. After a failure the next call tries again. */
export function afterMigration(
  migrate: () => Promise<void>,
): <A extends unknown[], R>(operation: (...args: A) => Promise<R>) => (...args: A) => Promise<R> {
  let migrated: Promise<void> | undefined;
  return (operation) =>
    async (...args) => {
      await (migrated ??= migrate().catch((error: unknown) => {
        migrated = undefined;
        throw error;
      }));
      return operation(...args);
    };
}
