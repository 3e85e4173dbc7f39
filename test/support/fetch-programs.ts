/** Fills the cache of programs, so that `.ci/run` can download them while it lints. */
import { findPrograms, optionalProgram } from '../../src/sandbox/programs.js';
import { SEAWEEDFS } from '../../src/sandbox/s3.js';
import { findActionlint, findHelm3 } from './programs.js';

await findPrograms(console.log);
await findHelm3();
await findActionlint();
await optionalProgram(SEAWEEDFS, console.log);
