// Compiles a body's control flow to one JavaScript generator, which every call of the routine shares.
//
// Expressions cannot be compiled with it: each is resolved when it is first reached, and again when the catalog or the
// type of a record changes. So the code asks for an expression's formula each time, and takes a slower way without one.
import { Namespace } from "../../../planner/parser/plpgsql/namespace.js";
import type {
  Block,
  Body,
  Branch,
  Command,
  Declaration,
  Loop,
  Sql,
  Statement,
  Target,
} from "../../../planner/parser/plpgsql/syntax.js";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import type { Value } from "../../../sql/core/value.js";
import { pause, type Task } from "../../../sql/tasks/task.js";
import { describedRecord } from "../../../sql/types/described-record.js";
import { int4 } from "../../../sql/types/integer.js";
import { commaList, joinCode, js, Unit, type Code } from "../../codegen/code.js";
import { FormulaSite, type Activation } from "./activation.js";
import { Guard } from "./guard.js";
import { checkedBound, checkedStep, roundsOf } from "./loops.js";
import { asSetMember, outputsOf, resultOf } from "./results.js";
import { runAction, type Action } from "./statements.js";
import {
  assign,
  assignInitial,
  evaluate,
  evaluateAs,
  isTrue,
  resetVariable,
  resolveValue,
} from "./values.js";

/** Gives RETURN's value, if there was one. */
type CompiledBody = (activation: Activation) => Task<Value | undefined>;
type Of<Kind> = Extract<Command, { kind: Kind }>;

/** A block or loop around the statement being compiled. */
interface Enclosing {
  readonly construct: Block | Loop;
  readonly label: Code;
}

const NO_NAMES = Namespace.root("");

function caseNotFound(): SqlError {
  return new SqlError(SqlState.caseNotFound, "case not found", {
    hint: "CASE statement is missing ELSE part.",
  });
}

const setsFound = ({ construct: { kind } }: Enclosing): boolean => kind !== "block" && kind !== "while";

class BodyCompiler {
  readonly #unit = new Unit();
  readonly #lines: Code[] = [];
  /** Innermost last. */
  readonly #enclosing: Enclosing[] = [];

  compile(body: Body): CompiledBody {
    this.#block(body.block);
    return this.#unit.link(js`function* routine(activation) {
const { values } = activation;
let formula;
${joinCode(this.#lines, js`\n`)}
}`);
  }

  #line(code: Code): void {
    this.#lines.push(code);
  }

  #braced(header: Code, emitBody: () => void): void {
    this.#line(js`${header} {`);
    emitBody();
    this.#line(js`}`);
  }

  #local(value: Code): Code {
    const name = this.#unit.freshName();
    this.#line(js`const ${name} = ${value};`);
    return name;
  }

  #call<Args extends unknown[]>(
    step: (activation: Activation, ...args: Args) => unknown,
    ...args: Args
  ): Code {
    const constants = args.map((arg) => this.#unit.constant(arg));
    return js`${this.#unit.constant(step)}(${commaList([js`activation`, ...constants])})`;
  }

  /** A test that leaves the formula in `formula`. */
  #hasFormula(key: object): Code {
    return js`(formula = activation.formulaAt(${this.#unit.constant(new FormulaSite(key))})) !== undefined`;
  }

  /** `task` gives the same value, and makes the formula if there can be one. */
  #value(sql: Sql, task: Code, mayUseFormula = js`true`): Code {
    return js`(${mayUseFormula} && ${this.#hasFormula(sql)} ? formula(activation.frame) : yield* ${task})`;
  }

  #holds(condition: Sql): Code {
    return js`${this.#value(condition, this.#call(isTrue, condition))} === true`;
  }

  #result(sql: Sql): Code {
    const isPlain = js`activation.routine.returnType !== ${this.#unit.constant(describedRecord)}`;
    return this.#value(sql, this.#call(resultOf, sql), isPlain);
  }

  #statements(statements: readonly Statement[]): void {
    for (const statement of statements) {
      this.#line(js`activation.line = ${statement.line};`);
      this.#command(statement);
    }
  }

  #command(command: Command): void {
    switch (command.kind) {
      case "assign":
        return this.#assignment(command);
      case "block":
        return this.#block(command);
      case "if":
      case "case":
        return this.#choice(command);
      case "while":
        return this.#whileLoop(command);
      case "forRange":
        return this.#rangeLoop(command);
      case "forRows":
      case "forEach":
        return this.#loopOverRounds(command);
      case "exit":
      case "continue":
        return this.#braced(command.condition ? js`if (${this.#holds(command.condition)})` : js``, () =>
          this.#jump(command),
        );
      case "return":
        return this.#line(command.value ? js`return ${this.#result(command.value)};` : js`return;`);
      case "returnNext":
        return this.#returnNext(command);
      default:
        return this.#action(command);
    }
  }

  #beforeEffects(): void {
    this.#line(js`if (activation.beforeEffects) yield* activation.announceEffects();`);
  }

  #action(action: Action): void {
    this.#beforeEffects();
    this.#line(js`yield* ${this.#call(runAction, action)}; activation.mayHaveChanged();`);
  }

  #assignment(command: Of<"assign">): void {
    const { target, value } = command;
    const task = this.#call(assign, target, command, ({ scope }) => resolveValue(value, scope));
    this.#store(target, command, task);
  }

  /** `task` does the whole assignment, with its checks. */
  #store({ variable, path }: Pick<Target, "variable" | "path">, key: object, task: Code): void {
    if (variable.notNull) return this.#line(js`yield* ${task};`);
    const keepsType = path.length > 0 ? js`true` : js`activation.isRecord[${variable.slot}] !== true`;
    this.#line(
      js`if (${keepsType} && ${this.#hasFormula(key)}) values[${variable.slot}] = formula(activation.frame);`,
    );
    this.#line(js`else yield* ${task};`);
  }

  #declaration(declaration: Declaration): void {
    this.#braced(js`if (${this.#call(resetVariable, declaration)})`, () => {
      const task = this.#call(assignInitial, declaration, NO_NAMES);
      this.#store({ variable: declaration.variable, path: [] }, declaration, task);
    });
  }

  #returnNext({ value }: Of<"return" | "returnNext">): void {
    const member = value
      ? js`${this.#unit.constant(asSetMember)}(activation, ${this.#result(value)})`
      : this.#call(outputsOf);
    this.#line(js`activation.results.push(${member});`);
  }

  #choice(command: Of<"if" | "case">): void {
    if (command.kind === "case" && command.operand) {
      const { variable, value } = command.operand;
      this.#line(
        js`activation.set(${this.#unit.constant(variable)}, yield* ${this.#call(evaluate, value)});`,
      );
    }
    // A chain of `else if` would nest as deep as it is long.
    const label = this.#unit.freshName();
    this.#braced(js`${label}:`, () => {
      for (const branch of command.branches) this.#branch(branch, label);
      if (command.otherwise) this.#statements(command.otherwise);
      else this.#line(js`throw ${this.#unit.constant(caseNotFound)}();`);
    });
  }

  #branch({ when, body }: Branch, label: Code): void {
    this.#braced(js`if (${this.#holds(when)})`, () => {
      this.#statements(body);
      this.#line(js`break ${label};`);
    });
  }

  #enclosed(construct: Block | Loop, header: Code, emitBody: () => void): void {
    const label = this.#unit.freshName();
    this.#enclosing.push({ construct, label });
    this.#braced(js`${label}: ${header}`, emitBody);
    this.#enclosing.pop();
  }

  #jump({ kind, label }: Of<"exit" | "continue">): void {
    const depth = this.#enclosing.findLastIndex(({ construct }) =>
      label === undefined ? construct.kind !== "block" : construct.label === label,
    );
    // The routine's own name is the one label that has no block.
    if (depth < 0) return this.#line(js`return;`);
    if (this.#enclosing.slice(depth + 1).some(setsFound)) this.#line(js`activation.setFound(true);`);
    this.#line(js`${kind === "exit" ? js`break` : js`continue`} ${this.#enclosing[depth].label};`);
  }

  #block(block: Block): void {
    this.#enclosed(block, js``, () => {
      for (const declaration of block.declarations) this.#declaration(declaration);
      if (block.exceptions) this.#guarded(block.body, block.exceptions);
      else this.#statements(block.body);
    });
  }

  #guarded(body: readonly Statement[], exceptions: NonNullable<Block["exceptions"]>): void {
    const unit = this.#unit;
    this.#beforeEffects();
    const guard = this.#local(js`new ${unit.constant(Guard)}(activation, ${unit.constant(exceptions)})`);
    this.#braced(js`try`, () => this.#statements(body));
    this.#braced(js`catch (error)`, () => {
      const chosen = this.#local(js`yield* ${guard}.recover(error)`);
      for (const [position, handler] of exceptions.handlers.entries())
        this.#braced(js`if (${chosen} === ${position})`, () => this.#statements(handler.body));
    });
    this.#line(js`finally { ${guard}.leave(); }`);
  }

  #round({ body }: Loop): void {
    this.#line(js`if (activation.shouldPause()) yield* ${this.#unit.constant(pause)}();`);
    this.#statements(body);
  }

  #whileLoop(loop: Of<"while">): void {
    const header = js`while (${loop.condition ? this.#holds(loop.condition) : js`true`})`;
    this.#enclosed(loop, header, () => this.#round(loop));
  }

  #bound(sql: Sql, what: string): Code {
    const value = this.#value(sql, this.#call(evaluateAs, sql, int4));
    return this.#local(js`${this.#unit.constant(checkedBound)}(${value}, ${this.#unit.constant(what)})`);
  }

  #rangeLoop(loop: Of<"forRange">): void {
    const unit = this.#unit;
    const [from, to] = [this.#bound(loop.from, "lower bound"), this.#bound(loop.to, "upper bound")];
    const step = loop.step
      ? this.#local(js`${unit.constant(checkedStep)}(${this.#bound(loop.step, "BY value")})`)
      : js`1`;
    const [reaches, advances] = loop.reverse ? [js`>=`, js`-=`] : [js`<=`, js`+=`];
    const counter = unit.freshName();
    this.#line(
      js`activation.set(${unit.constant(loop.counter)}, ${unit.constant({ type: int4, value: null })});`,
    );
    const header = js`for (let ${counter} = ${from}; ${counter} ${reaches} ${to}; ${counter} ${advances} ${step})`;
    this.#enclosed(loop, header, () => {
      this.#line(js`values[${loop.counter.slot}] = ${counter};`);
      this.#round(loop);
    });
    this.#line(js`activation.setFound(${from} ${reaches} ${to});`);
  }

  #loopOverRounds(loop: Of<"forRows" | "forEach">): void {
    const ran = this.#unit.freshName();
    this.#beforeEffects();
    this.#line(js`let ${ran} = false;`);
    this.#enclosed(loop, js`for (const wait of ${this.#call(roundsOf, loop)})`, () => {
      this.#line(js`if (wait) { yield wait; continue; }`);
      this.#line(js`${ran} = true;`);
      this.#round(loop);
    });
    this.#line(js`activation.setFound(${ran}); activation.mayHaveChanged();`);
  }
}

const compiled = new WeakMap<Body, CompiledBody>();

export function compiledBody(body: Body): CompiledBody {
  let run = compiled.get(body);
  if (!run) compiled.set(body, (run = new BodyCompiler().compile(body)));
  return run;
}
