// `npm test` leaves out the *.slow.test.ts files, and `npm run test:slow` runs only those.
const slow = process.env.SLOW !== undefined;

export default {
  testEnvironment: "node",
  testMatch: [slow ? "**/*.slow.test.ts" : "**/*.test.ts"],
  testPathIgnorePatterns: ["/node_modules/", "/dist/", ...(slow ? [] : ["\\.slow\\.test\\.ts$"])],
  modulePathIgnorePatterns: ["<rootDir>/dist/"],
  transform: { "\\.ts$": ["@swc/jest", { jsc: { target: "es2023", parser: { syntax: "typescript" } } }] },
  extensionsToTreatAsEsm: [".ts"],
  moduleNameMapper: { "^(\\.{1,2}/.*)\\.js$": "$1" },
  testTimeout: slow ? 300_000 : 60_000,
  maxWorkers: 2,
};
