// An advertiser's campaigns, with 24 tables of their settings and 25 of their daily figures, and one report over all 50.

const numbered = (prefix, count) => Array.from({ length: count }, (_, n) => `${prefix}_${n + 1}`);
export const SETTINGS = numbered("setting", 24);
export const FIGURES = numbered("figure", 25);
export const TABLES = ["campaign", ...SETTINGS, ...FIGURES];

const CAMPAIGN_KEY = "customer_id bigint, campaign_id bigint";

const settingTable = (name) => `
  CREATE TABLE ${name} (${CAMPAIGN_KEY}, ${name} text, PRIMARY KEY (customer_id, campaign_id));
  INSERT INTO ${name} SELECT customer_id, campaign_id, 'option ' || campaign_id % 3 FROM campaign;`;

const figureTable = (name, days) => `
  CREATE TABLE ${name} (${CAMPAIGN_KEY}, day date, ${name} bigint, PRIMARY KEY (customer_id, campaign_id, day));
  ALTER TABLE ${name} ALTER COLUMN ${name} SET (aggregation = 'sum');
  INSERT INTO ${name}
    SELECT customer_id, campaign_id, date '2027-01-01' + n, campaign_id + n FROM campaign, generate_series(0, ${days - 1}) n;`;

const joinedToCampaign = (relation) => `LEFT JOIN ${relation} USING (customer_id, campaign_id)`;

const TEMPLATES = `
  CREATE VIEW TEMPLATE since<figures, params> {
    recent = if ($params.from_day IS NULL) { $figures; } else { SELECT * FROM $figures WHERE day >= $params.from_day; };
    return SELECT * EXCEPT (day) FROM recent;
  };
  CREATE VIEW TEMPLATE campaign_report<params> {
    return SELECT * FROM campaign
      ${SETTINGS.map(joinedToCampaign).join("\n")}
      ${FIGURES.map((name) => joinedToCampaign(`since<${name}, $params>`)).join("\n")}
      WHERE customer_id = $params.customer;
  }`;

export async function createSchema(client, { customers, campaigns, days }) {
  await client.query(`
    CREATE TABLE campaign (${CAMPAIGN_KEY}, name text, status text, budget bigint, PRIMARY KEY (customer_id, campaign_id));
    ALTER TABLE campaign ALTER COLUMN budget SET (aggregation = 'sum');
    INSERT INTO campaign
      SELECT customer, n, 'campaign ' || n, CASE WHEN n % 4 = 0 THEN 'paused' ELSE 'running' END, 100 * n
      FROM generate_series(1, ${customers}) customer, generate_series(1, ${campaigns}) n;
    ${SETTINGS.map(settingTable).join("")}
    ${FIGURES.map((name) => figureTable(name, days)).join("")}
    ${TEMPLATES}`);
}
