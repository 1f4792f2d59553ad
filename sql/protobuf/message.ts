// A schema with its references followed, for the code that reads and writes values.
import {
  isWellKnown,
  WIRE_TYPES,
  type FieldDeclaration,
  type MessageDeclaration,
  type Schema,
} from "./schema.js";

export interface MessageField extends FieldDeclaration {
  readonly wireType: number;
  readonly message: Message | undefined;
  /** Fields that exclude each other, as a oneof's do, have the same one. */
  readonly slot: number;
}

export class Message {
  readonly name: string;
  readonly isMapEntry: boolean;
  /** JSON has no place for unknown fields in a map's entry or a well-known type. */
  readonly takesUnknownFields: boolean;
  readonly fields: MessageField[] = [];
  readonly byNumber = new Map<number, MessageField>();

  private constructor(
    declaration: MessageDeclaration,
    /** That of the outermost message. */
    readonly schema: Schema,
  ) {
    this.name = declaration.name;
    this.isMapEntry = declaration.isMapEntry === true;
    this.takesUnknownFields = !this.isMapEntry && !isWellKnown(this.name);
  }

  static of(schema: Schema): Message {
    const declarations = schema.filter((declaration) => declaration.kind === "message");
    const messages = new Map(declarations.map((each) => [each.name, new Message(each, schema)]));
    for (const { name, fields } of declarations) {
      const owner = messages.get(name)!;
      for (const [position, declared] of fields.entries()) {
        const { kind, typeName = "", oneof } = declared;
        const slot = oneof === undefined ? position : fields.findIndex((other) => other.oneof === oneof);
        const field = { ...declared, wireType: WIRE_TYPES[kind], message: messages.get(typeName), slot };
        owner.fields.push(field);
        owner.byNumber.set(field.number, field);
      }
    }
    return messages.get(schema[0].name)!;
  }

  /** SQL folds names, so one that is not spelled exactly matches in any case. */
  fieldNamed(name: string): MessageField | undefined {
    const folded = name.toLowerCase();
    return (
      this.fields.find((field) => field.name === name) ??
      this.fields.find((field) => field.name.toLowerCase() === folded)
    );
  }
}
