export { openTelemetry } from './openTelemetry.js';
export type { OpenTelemetryConfig } from './OpenTelemetryConfig.js';
