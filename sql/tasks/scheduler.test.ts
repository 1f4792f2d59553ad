import { expect, test } from "@jest/globals";
import { Interrupter, runTask } from "./scheduler.js";
import { pause, wait, waitUninterruptibly } from "./task.js";

test("a task that never waits gives its result synchronously", () => {
  function* task() {
    return 7;
  }
  expect(runTask(task())).toBe(7);
});

test("tasks that pause take turns", async () => {
  const steps = [];
  function* task(name) {
    for (let step = 0; step < 2; step++) {
      steps.push(name);
      yield* pause();
    }
  }
  await Promise.all([runTask(task("a")), runTask(task("b"))]);
  expect(steps).toEqual(["a", "b", "a", "b"]);
});

test("an interruption waits out an uninterruptible step, and abandons the next wait", async () => {
  const steps = [];
  function* task() {
    try {
      steps.push(yield* waitUninterruptibly(new Promise((resolve) => setTimeout(resolve, 5, "committed"))));
      yield* wait(new Promise(() => {}));
    } finally {
      steps.push(yield* wait(Promise.resolve("cleaned up")));
    }
  }
  const interrupter = new Interrupter();
  const running = runTask(task(), interrupter);
  interrupter.interrupt(new Error("cancelled"));
  await expect(running).rejects.toThrow("cancelled");
  expect(steps).toEqual(["committed", "cleaned up"]);
});
