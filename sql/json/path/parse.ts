// Parses a path, by recursive descent. Values and predicates share parentheses, so one set of rules reads
// both, and each operator checks which of the two it was given.
import { SqlError, SqlState, unsupported } from "../../core/errors.js";
import { negate } from "../../numeric/decimal.js";
import { formatDecimal, parseDecimal } from "../../numeric/formats.js";
import { DEFAULT_OPTIONS } from "../../regex/options.js";
import { compileRegex } from "../../regex/regex.js";
import { invalidInput } from "../../types/value-errors.js";
import { kindOf } from "../navigate.js";
import { encodeString } from "../parse.js";
import { METHODS } from "./methods.js";
import { tokenize, type Token } from "./tokens.js";
import { isPredicate, pathSyntaxError, type Path, type PathNode, type Predicate, type Step } from "./tree.js";

/** Operators, parentheses and steps all count, since evaluation recurses for each. */
const MAX_DEPTH = 1000;
const COMPARISON_SYMBOLS = ["==", "!=", "<>", "<", "<=", ">", ">="] as const;

function likeRegex(operand: PathNode, pattern: string, letters: string): Predicate {
  const stray = /[^ismxq]/u.exec(letters)?.[0];
  if (stray) {
    throw new SqlError(SqlState.syntaxError, "invalid input syntax for type jsonpath", {
      detail: `Unrecognized flag character "${stray}" in LIKE_REGEX predicate.`,
    });
  }
  const has = (letter: string): boolean => letters.includes(letter);
  if (has("x") && !has("q")) throw unsupported('XQuery "x" flag (expanded regular expressions)');
  const regex = compileRegex(pattern, {
    ...DEFAULT_OPTIONS,
    syntax: has("q") ? "literal" : "advanced",
    ignoreCase: has("i"),
    stopAtNewline: !has("s"),
    anchorAtNewline: has("m"),
  });
  return { kind: "LikeRegex", operand, pattern, flags: Array.from("ismxq").filter(has).join(""), regex };
}

class Parser {
  #index = 0;
  #depth = 0;
  #filterDepth = 0;
  #subscriptDepth = 0;

  constructor(readonly tokens: readonly Token[]) {}

  path(): Path {
    const strict = this.#take("strict", "lax") === "strict";
    const root = this.#disjunction();
    this.#expectKind("end");
    return { strict, root };
  }

  get #next(): Token {
    return this.tokens[this.#index];
  }

  #unexpected(): SqlError {
    const place = this.#next.kind === "end" ? "at end" : `at or near "${this.#next.text}"`;
    return pathSyntaxError(`syntax error ${place} of jsonpath input`);
  }

  /** Symbols and keywords. */
  #take<const Text extends string>(...texts: Text[]): Text | undefined {
    const { kind, text } = this.#next;
    if (kind !== "symbol" && kind !== "word") return undefined;
    const found = texts.find((candidate) => candidate === text.toLowerCase());
    if (found) this.#index++;
    return found;
  }

  #expect(text: string): void {
    if (!this.#take(text)) throw this.#unexpected();
  }

  #expectKind(...kinds: Token["kind"][]): string {
    if (!kinds.includes(this.#next.kind)) throw this.#unexpected();
    return this.tokens[this.#index++].text;
  }

  #deepen(): void {
    if (++this.#depth > MAX_DEPTH)
      throw new SqlError(
        SqlState.statementTooComplex,
        `jsonpath is nested more than ${MAX_DEPTH} levels deep`,
      );
  }

  #asPredicate(node: PathNode): Predicate {
    if (!isPredicate(node)) throw this.#unexpected();
    return node;
  }

  #asValue(node: PathNode): PathNode {
    if (isPredicate(node)) throw this.#unexpected();
    return node;
  }

  /** Reads `operand (operator operand)*`, grouping to the left. */
  #chain<const Operator extends string>(
    operators: Operator[],
    operand: () => PathNode,
    combine: (operator: Operator, left: PathNode, right: PathNode) => PathNode,
  ): PathNode {
    const depth = this.#depth;
    this.#deepen();
    let node = operand();
    for (let operator; (operator = this.#take(...operators)); this.#deepen())
      node = combine(operator, node, operand());
    this.#depth = depth;
    return node;
  }

  #logical(symbol: "&&" | "||", operand: () => PathNode): PathNode {
    return this.#chain([symbol], operand, (operator, left, right) => {
      return { kind: "Logical", operator, left: this.#asPredicate(left), right: this.#asPredicate(right) };
    });
  }

  #arithmetic(symbols: ("+" | "-" | "*" | "/" | "%")[], operand: () => PathNode): PathNode {
    return this.#chain(symbols, operand, (operator, left, right) => {
      return { kind: "Arithmetic", operator, left: this.#asValue(left), right: this.#asValue(right) };
    });
  }

  #disjunction(): PathNode {
    return this.#logical("||", () => this.#logical("&&", () => this.#test()));
  }

  #sum(): PathNode {
    return this.#arithmetic(["+", "-"], () => this.#arithmetic(["*", "/", "%"], () => this.#unary()));
  }

  #parenthesized(): PathNode {
    this.#expect("(");
    const node = this.#disjunction();
    this.#expect(")");
    return node;
  }

  #exists(): Predicate | undefined {
    return this.#take("exists") && { kind: "Exists", operand: this.#asValue(this.#parenthesized()) };
  }

  #test(): PathNode {
    if (this.#take("!"))
      return { kind: "Not", operand: this.#exists() ?? this.#asPredicate(this.#parenthesized()) };
    const left = this.#exists() ?? this.#sum();
    if (isPredicate(left)) {
      if (!this.#take("is")) return left;
      this.#expect("unknown");
      return { kind: "IsUnknown", operand: left };
    }
    const symbol = this.#take(...COMPARISON_SYMBOLS);
    if (symbol)
      return {
        kind: "Comparison",
        operator: symbol === "<>" ? "!=" : symbol,
        left,
        right: this.#asValue(this.#sum()),
      };
    if (this.#take("starts")) {
      this.#expect("with");
      if (this.#next.kind !== "string" && this.#next.kind !== "variable") throw this.#unexpected();
      return { kind: "Comparison", operator: "starts with", left, right: this.#primary() };
    }
    if (!this.#take("like_regex")) return left;
    return likeRegex(left, this.#expectKind("string"), this.#take("flag") ? this.#expectKind("string") : "");
  }

  #unary(): PathNode {
    const operator = this.#take("+", "-");
    if (!operator) return this.#access();
    this.#deepen();
    const operand = this.#asValue(this.#unary());
    if (operand.kind !== "Literal" || kindOf(operand.json) !== "number")
      return { kind: "Unary", operator, operand };
    return operator === "+"
      ? operand
      : { kind: "Literal", json: formatDecimal(negate(parseDecimal(operand.json))) };
  }

  #access(): PathNode {
    const base = this.#primary();
    const steps: Step[] = [];
    for (let step; (step = this.#step()); this.#deepen()) steps.push(step);
    if (steps.length === 0) return base;
    return base.kind === "Access"
      ? { ...base, steps: [...base.steps, ...steps] }
      : { kind: "Access", base, steps };
  }

  #number(): string {
    return formatDecimal(parseDecimal(this.#expectKind("integer", "number")));
  }

  #primary(): PathNode {
    const { kind, text } = this.#next;
    if (kind === "integer" || kind === "number") return { kind: "Literal", json: this.#number() };
    if (kind === "string") return { kind: "Literal", json: encodeString(this.#expectKind(kind)) };
    if (kind === "variable") return { kind: "Variable", name: this.#expectKind(kind) };
    if (["true", "false", "null"].includes(text)) return { kind: "Literal", json: this.#expectKind("word") };
    if (this.#take("$")) return { kind: "Root" };
    if (this.#take("@")) {
      if (this.#filterDepth === 0) throw pathSyntaxError("@ is not allowed in root expressions");
      return { kind: "Current" };
    }
    if (!this.#take("last")) return this.#parenthesized();
    if (this.#subscriptDepth === 0) throw pathSyntaxError("LAST is allowed only in array subscripts");
    return { kind: "Last" };
  }

  #step(): Step | undefined {
    if (this.#take("[")) return this.#subscripts();
    if (this.#take("?")) {
      this.#filterDepth++;
      const predicate = this.#asPredicate(this.#parenthesized());
      this.#filterDepth--;
      return { kind: "Filter", predicate };
    }
    if (!this.#take(".")) return undefined;
    if (this.#take("*")) return { kind: "AnyMember" };
    if (this.#take("**")) return this.#descendants();
    const isWord = this.#next.kind === "word";
    const key = this.#expectKind("word", "string");
    return isWord && METHODS.has(key.toLowerCase()) && this.#take("(")
      ? this.#method(key.toLowerCase())
      : { kind: "Member", key };
  }

  #subscripts(): Step {
    const ranges: { from: PathNode; to?: PathNode }[] = [];
    if (!this.#take("*")) {
      this.#subscriptDepth++;
      do
        ranges.push({ from: this.#asValue(this.#sum()), to: this.#take("to") && this.#asValue(this.#sum()) });
      while (this.#take(","));
      this.#subscriptDepth--;
    }
    this.#expect("]");
    return ranges.length === 0 ? { kind: "AnyElement" } : { kind: "Elements", ranges };
  }

  #descendants(): Step {
    if (!this.#take("{")) return { kind: "Descendants", first: 0, last: Infinity };
    const level = (): number =>
      this.#take("last") ? Infinity : Number(this.#expectKind("integer").replaceAll("_", ""));
    const first = level();
    const last = this.#take("to") ? level() : first;
    this.#expect("}");
    return { kind: "Descendants", first, last };
  }

  #method(name: string): Step {
    const args: string[] = [];
    for (const kind of METHODS.get(name)!.parameters ?? []) {
      if (this.#next.text === ")" && this.#next.kind === "symbol") break;
      if (args.length > 0) this.#expect(",");
      const sign = kind === "signed" && this.#take("+", "-") === "-" ? "-" : "";
      args.push(
        kind === "string"
          ? encodeString(this.#expectKind(kind))
          : formatDecimal(parseDecimal(sign + this.#expectKind("integer"))),
      );
    }
    this.#expect(")");
    return { kind: "Method", name, args };
  }
}

export function parsePath(text: string): Path {
  const tokens = tokenize(text);
  if (tokens.length === 1) throw invalidInput("jsonpath", text);
  return new Parser(tokens).path();
}
