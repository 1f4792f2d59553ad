// Calls to the server. The token lasts as long as the tab.
import type { Calls, Credentials } from "../api.js";

const TOKEN_KEY = "token";

export class SignedOut extends Error {}

export const isSignedIn = (): boolean => sessionStorage.getItem(TOKEN_KEY) !== null;

export async function call<Name extends keyof Calls>(
  name: Name,
  request: Calls[Name][0],
): Promise<Calls[Name][1]> {
  const response = await fetch(`api/${name}`, {
    method: "POST",
    headers: {
      "Content-Type": "application/json",
      Authorization: `Bearer ${sessionStorage.getItem(TOKEN_KEY)}`,
    },
    body: JSON.stringify(request),
  }).catch(() => {
    throw new Error("The server does not answer.");
  });
  if (response.ok) return (await response.json()) as Calls[Name][1];
  const { error } = (await response.json()) as { error: string };
  if (response.status !== 401) throw new Error(error);
  sessionStorage.removeItem(TOKEN_KEY);
  throw new SignedOut(error);
}

export async function signIn(credentials: Credentials): Promise<void> {
  sessionStorage.setItem(TOKEN_KEY, (await call("sign-in", credentials)).token);
}

/** A server that cannot be told ends the session itself, once it has been idle. */
export async function signOut(): Promise<void> {
  const telling = call("sign-out", {});
  sessionStorage.removeItem(TOKEN_KEY);
  await telling.catch(() => {});
}
