// The page: signing in, and asking for the overview each second.
import type { Overview } from "../api.js";
import { drawActivity } from "./activity.js";
import { byId, element, note } from "./dom.js";
import { counted } from "./format.js";
import { planView } from "./plan.js";
import { drawPlot, LATENCY, THROUGHPUT } from "./plots.js";
import { call, isSignedIn, SignedOut, signIn, signOut } from "./server.js";
import { drawShards } from "./shards.js";

const REFRESH_MS = 1000;

const signInForm = byId<HTMLFormElement>("sign-in");
const explainForm = byId<HTMLFormElement>("explain");

function showStatus(className: "good" | "bad", text: string): void {
  Object.assign(byId("status"), { className: `badge ${className}`, textContent: text });
}

function draw(overview: Overview): void {
  const { user, database, connections, history } = overview;
  byId("identity").textContent = `${user} in database ${database}`;
  if (connections === null) showStatus("bad", "A node does not answer");
  else showStatus("good", `Live · ${counted(connections, "connection")}`);
  drawPlot(byId("throughput"), THROUGHPUT, history);
  drawPlot(byId("latency"), LATENCY, history);
  drawShards(overview);
  drawActivity(overview);
}

async function refresh(): Promise<void> {
  try {
    draw(await call("overview", { tableFilter: byId<HTMLInputElement>("table-filter").value }));
  } catch (error) {
    if (!(error instanceof SignedOut)) showStatus("bad", (error as Error).message);
  }
}

/** Loading the page afresh at the end leaves nothing of one role's view for the next. */
async function watch(): Promise<void> {
  signInForm.hidden = true;
  byId("console").hidden = false;
  while (isSignedIn()) {
    if (!document.hidden) await refresh();
    await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
  }
  location.reload();
}

signInForm.onsubmit = async (event) => {
  event.preventDefault();
  const field = (name: string): string => new FormData(signInForm).get(name) as string;
  try {
    await signIn({ user: field("user"), password: field("password"), database: field("database") });
    signInForm.reset();
    void watch();
  } catch (error) {
    byId("sign-in-error").textContent = (error as Error).message;
  }
};

explainForm.onsubmit = async (event) => {
  event.preventDefault();
  const request = { sql: byId<HTMLTextAreaElement>("sql").value, analyze: event.submitter?.id === "analyze" };
  const plan = byId("plan");
  plan.replaceChildren(note("Running… You can cancel it under Running queries."));
  try {
    plan.replaceChildren(...planView(await call("explain", request)));
    const tree = plan.lastElementChild!;
    tree.scrollLeft = (tree.scrollWidth - tree.clientWidth) / 2;
  } catch (error) {
    plan.replaceChildren(element("p", "error", (error as Error).message));
  }
};

explainForm.onkeydown = ({ key, ctrlKey, metaKey }) => {
  if (key === "Enter" && (ctrlKey || metaKey)) explainForm.requestSubmit(byId("analyze"));
};

byId("sign-out").onclick = () => signOut().then(() => location.reload());

if (isSignedIn()) void watch();
else signInForm.hidden = false;
