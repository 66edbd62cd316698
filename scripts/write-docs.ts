import { writeFileSync } from 'node:fs';
import { packagePath } from '../src/support/paths.ts';
import { referenceFiles } from './reference.ts';

for (const [name, content] of Object.entries(referenceFiles())) writeFileSync(packagePath('docs', name), content);
