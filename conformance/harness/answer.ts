// A statement's result as the text that the server sent, or its error.
import pg from "pg";

export type TextRow = readonly (string | null)[];

export interface Rows {
  readonly typeOids: readonly number[];
  readonly rows: readonly TextRow[];
  /** From the command tag. */
  readonly rowCount?: number | null;
}

export interface Failure {
  readonly code: string;
  readonly message: string;
}

export type Answer = Rows | Failure;

export const isFailure = (answer: Answer): answer is Failure => "code" in answer;

const AS_TEXT = { getTypeParser: () => (text: string) => text } as pg.CustomTypesConfig;

/** Of several statements, the last one's. A broken connection is thrown. */
export async function answerOf(client: pg.Client, text: string): Promise<Answer> {
  try {
    const results = await client.query<(string | null)[]>({ text, rowMode: "array", types: AS_TEXT });
    const { fields, rows, rowCount } = [results].flat().at(-1)!;
    return { typeOids: fields.map(({ dataTypeID }) => dataTypeID), rows, rowCount };
  } catch (error) {
    if (!(error instanceof pg.DatabaseError)) throw error;
    return { code: error.code!, message: error.message };
  }
}
