/**
 * A few quick retries cover a lost worker or a passing error. The workflow does the long back-off, since a changed or
 * deleted resource must be able to cut that short.
 */
export const retry = { maximumAttempts: 4, initialInterval: '500ms' } as const;

/**
 * For activities in the workflow's own worker, with no trip through Temporal between them. The history names each.
 * They hold one of the worker's few workflow tasks while they run, so they suit only work whose amount is limited.
 */
export const LOCAL = { retry, startToCloseTimeout: '20s', localRetryThreshold: 1 } as const;
