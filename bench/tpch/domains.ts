// The fixed lists of values in the TPC-H specification (clauses 4.2.2.13 and 4.2.3).

const list = (items: string): string[] => items.trim().split(/,\s*/);

function combinations(...syllables: readonly string[][]): string[] {
  return syllables.reduce((heads, tails) => heads.flatMap((head) => tails.map((tail) => `${head} ${tail}`)));
}

export const TYPE_GRADES = list("STANDARD, SMALL, MEDIUM, LARGE, ECONOMY, PROMO");
export const TYPE_FINISHES = list("ANODIZED, BURNISHED, PLATED, POLISHED, BRUSHED");
export const TYPE_METALS = list("TIN, NICKEL, BRASS, STEEL, COPPER");
export const TYPES = combinations(TYPE_GRADES, TYPE_FINISHES, TYPE_METALS);
export const CONTAINERS = combinations(
  list("SM, LG, MED, JUMBO, WRAP"),
  list("CASE, BOX, BAG, JAR, PKG, PACK, CAN, DRUM"),
);
export const SEGMENTS = list("AUTOMOBILE, BUILDING, FURNITURE, MACHINERY, HOUSEHOLD");
export const PRIORITIES = list("1-URGENT, 2-HIGH, 3-MEDIUM, 4-NOT SPECIFIED, 5-LOW");
export const INSTRUCTIONS = list("DELIVER IN PERSON, COLLECT COD, NONE, TAKE BACK RETURN");
export const SHIP_MODES = list("REG AIR, AIR, RAIL, SHIP, TRUCK, MAIL, FOB");
export const REGIONS = list("AFRICA, AMERICA, ASIA, EUROPE, MIDDLE EAST");

/** A nation's key is its position. */
export const NATIONS = list(`
  ALGERIA:0, ARGENTINA:1, BRAZIL:1, CANADA:1, EGYPT:4, ETHIOPIA:0, FRANCE:3, GERMANY:3, INDIA:2, INDONESIA:2,
  IRAN:4, IRAQ:4, JAPAN:2, JORDAN:4, KENYA:0, MOROCCO:0, MOZAMBIQUE:0, PERU:1, CHINA:2, ROMANIA:3,
  SAUDI ARABIA:4, VIETNAM:2, RUSSIA:3, UNITED KINGDOM:3, UNITED STATES:1`).map((entry) => {
  const [name, region] = entry.split(":");
  return { name, regionKey: Number(region) };
});

export const COLORS = list(`
  almond, antique, aquamarine, azure, beige, bisque, black, blanched, blue, blush, brown, burlywood, burnished,
  chartreuse, chiffon, chocolate, coral, cornflower, cornsilk, cream, cyan, dark, deep, dim, dodger, drab,
  firebrick, floral, forest, frosted, gainsboro, ghost, goldenrod, green, grey, honeydew, hot, indian, ivory,
  khaki, lace, lavender, lawn, lemon, light, lime, linen, magenta, maroon, medium, metallic, midnight, mint,
  misty, moccasin, navajo, navy, olive, orange, orchid, pale, papaya, peach, peru, pink, plum, powder, puff,
  purple, red, rose, rosy, royal, saddle, salmon, sandy, seashell, sienna, sky, slate, smoke, snow, spring,
  steel, tan, thistle, tomato, turquoise, violet, wheat, white, yellow`);
