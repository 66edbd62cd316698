import { buildServer } from '../../scripts/build-server.mjs';

export default async function setup() {
  // Worker threads and the tests that start real processes run the built files.
  await buildServer();
}
