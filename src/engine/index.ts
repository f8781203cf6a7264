export { memoryStore, type MemoryStoreConfig } from './store/memoryStore.js';
export { SchemaVersionError } from './store/SchemaVersionError.js';
export type {
  Append,
  AppendAnswer,
  Claim,
  ClaimRequest,
  ExecutionIdentity,
  Lease,
  ListedExecution,
  ListQuery,
  NewExecution,
  Revision,
  Store,
  StoreChange,
  StoredExecution,
  StoredSummary,
} from './store/Store.js';
export type { ListedLimit, StoredLimit, StoreLimits } from './store/parts/limits.js';
export type { CountQuery, StoredBlocker, StoreOperating } from './store/parts/operating.js';
export type { LogRange, StoredRange, StoreRanges } from './store/parts/ranges.js';
export type {
  DueRequest,
  DueSchedules,
  NewSchedule,
  ScheduleQuery,
  StoredSchedule,
  StoreSchedules,
  Tick,
  TickAnswer,
} from './store/parts/schedules.js';
export type { StoreSubmitting, StoreTransactions } from './store/parts/submitting.js';
export type { NewSignal, Park, SignalAnswer, StoredSignal, StoreParking, StoreSignals } from './store/parts/waits.js';
export { InvalidArgumentError } from '../../operators/saga/events/InvalidArgumentError.js';
export { StoreUnavailableError } from './context/EngineContext.js';
export { UnknownSagaError } from './context/Catalog.js';
export { ConflictError } from '../../operators/saga/events/ConflictError.js';
export { createEngine } from './createEngine.js';
export type {
  Blocker,
  DurableExecution,
  ExecutionOf,
  ExecutionSummary,
  InputOf,
  SagaNamed,
} from './contract/DurableExecution.js';
export type { Engine, EngineConfig } from './contract/Engine.js';
export type { ExecutionPage, ListOptions } from './contract/Listing.js';
export type { SubmitOptions } from './contract/Submission.js';
export type { StoreTrouble, WorkConfig, WorkEvent } from './contract/Work.js';
export type { CountOptions, ExecutionCounts } from './contract/Listing.js';
export type { Submission, Submitted } from './contract/Submission.js';
export type { HistoryEvent, HistoryPage, PageOptions, WithoutValues } from './contract/History.js';
export type { Limit, SagaLimit } from './contract/Limit.js';
export type { Schedule, ScheduleConfig, SchedulePage, SchedulesOptions } from './contract/Schedule.js';
export { NotFoundError } from './contract/NotFoundError.js';
export { UnstorableValueError } from './encoding/valueLimits.js';
export { aesGcm, type AesGcmConfig, type AesGcmKey } from './encoding/aesGcm.js';
export type { Codec, CodecContext } from './encoding/Codec.js';
export type { SagaHandle, SignalsOf } from './contract/SagaHandle.js';
