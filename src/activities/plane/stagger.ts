import { activityInfo, sleep } from '@temporalio/activity';

const INTERVAL_MS = 100;
let nextTurn = 0;

/** A worker that starts is handed every probe at once. They begin one after another, and so stay spread out. */
export async function staggerIfResumed(): Promise<void> {
  if (activityInfo().attempt === 1) return;
  const now = performance.now();
  const turn = Math.max(now, nextTurn);
  nextTurn = turn + INTERVAL_MS;
  await sleep(turn - now);
}
