import { setMaxListeners } from 'node:events';
import { setFlagsFromString } from 'node:v8';
import { Refusal } from './domain/refusal.js';
import { messageOf } from './domain/text.js';
import { createLog } from './process/log.js';
import { withScratch } from './process/scratch.js';
import { runOperator } from './runtime/operator.js';
import { parseSettings } from './runtime/settings.js';

// With memory to spare, V8 lets a heap grow to four times what is live before it collects.
setFlagsFromString('--heap-growing-percent=30');

const log = createLog();
const stopping = new AbortController();
// Every watch listens to it.
setMaxListeners(0, stopping.signal);
for (const signal of ['SIGINT', 'SIGTERM']) {
  process.once(signal, () => {
    log.info({ signal }, 'stopping');
    stopping.abort();
  });
}

try {
  const settings = parseSettings(process.env);
  log.level = settings.logLevel;
  await withScratch((scratch) => runOperator(settings, { log, scratch, stop: stopping.signal }));
} catch (error) {
  if (!stopping.signal.aborted) {
    log.fatal(error instanceof Refusal ? {} : { err: error }, messageOf(error));
    process.exitCode = 1;
  }
}

process.exit();
