/** PostgreSQL's `archive_command` and `restore_command`: `put|get <file with the archive's place> <path> <segment>`. */
import { existsSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { messageOf } from '../../domain/text.js';
import { openArchive, type ArchivePlace } from './archive.js';

const [verb, place = '', path = '', segment = ''] = process.argv.slice(2);

// Like CloudNativePG, it drops the log of an instance that has no archive.
if (verb === 'get' || existsSync(place)) {
  try {
    const archive = openArchive(JSON.parse(await readFile(place, 'utf8')) as ArchivePlace);
    if (verb === 'put') await archive.put(`wals/${segment}`, await readFile(path));
    else await writeFile(path, await archive.get(`wals/${segment}`));
  } catch (error) {
    console.error(`${segment}: ${messageOf(error)}`);
    process.exitCode = 1;
  }
}
