export default async function tearDown() {
  await globalThis.spandrel.stop();
}
