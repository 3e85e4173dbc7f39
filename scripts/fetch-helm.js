/** For the image: puts the Helm that the tests run into the given folder. It needs `dist`. */
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';

/** @param {string} name @returns {Promise<unknown>} */
const built = (name) => import(pathToFileURL(resolve('dist', 'sandbox', name)).href);

const { download } = /** @type {typeof import('../src/sandbox/download.js')} */ (await built('download.js'));
const { releaseOf } = /** @type {typeof import('../src/sandbox/releases.js')} */ (await built('releases.js'));
await download(releaseOf('helm'), resolve(process.argv[2] ?? '.', 'helm'));
