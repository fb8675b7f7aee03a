// Number and date formatters. Each returns a dash for null.

const withNullPlaceholder =
  (format) =>
  (value, ...rest) =>
    value == null ? "–" : format(value, ...rest);
const formatFixed = (value, digits) =>
  Number(value).toLocaleString("en", {
    minimumFractionDigits: digits,
    maximumFractionDigits: digits,
    signDisplay: "negative", // -0.001 is formatted as 0.00, not -0.00
  });

export const formatCount = withNullPlaceholder((value) => formatFixed(value, 0));
export const formatCompact = withNullPlaceholder((value) =>
  value.toLocaleString("en", { notation: "compact" }),
);
export const formatDecimal = withNullPlaceholder((value, digits = 2) =>
  formatFixed(value, digits).replace("-", "−"),
);
export const formatScore = withNullPlaceholder((value) => formatFixed(value, 3));
export const formatPercent = withNullPlaceholder(
  (fraction, digits = 0) => `${formatFixed(100 * fraction, digits)}%`,
);
export const formatPlural = (value, singular, plural = `${singular}s`) =>
  `${formatCount(value)} ${value === 1 ? singular : plural}`;
export const formatEntityCount = (value) => formatPlural(value, "entity", "entities");
export const formatDateTime = withNullPlaceholder((timestamp) =>
  new Date(timestamp).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" }),
);
export const formatDate = withNullPlaceholder((timestamp) =>
  new Date(timestamp).toLocaleDateString("en", { dateStyle: "medium" }),
);

/**
 * Format `amount` in the project's currency. A language model's fractions of a cent are kept to `maxDigits`.
 */
export const formatMoney = withNullPlaceholder(
  (amount, { currency }, maxDigits = Math.abs(amount) < 0.01 ? 4 : 2) =>
    Number(amount).toLocaleString("en", {
      style: "currency",
      currency,
      minimumFractionDigits: 2,
      maximumFractionDigits: maxDigits,
    }),
);

/** Format a probability as a percentage that never claims certainty. */
export const formatProbability = withNullPlaceholder((probability) =>
  probability > 0.99 ? "over 99%" : probability < 0.01 ? "under 1%" : formatPercent(probability),
);

export const formatDuration = withNullPlaceholder((seconds) => {
  const units = { day: 86_400, hour: 3600, minute: 60 };
  const [unit, unitSeconds] = Object.entries(units).find(
    ([, unitSeconds]) => seconds >= 1.5 * unitSeconds,
  ) ?? ["second", 1];
  return formatPlural(Math.round(seconds / unitSeconds), unit);
});

export function truncateText(text, maxLength) {
  const characters = [...String(text)];
  return characters.length > maxLength
    ? `${characters
        .slice(0, maxLength - 1)
        .join("")
        .trim()}…`
    : text;
}

export const formatShownCount = (shownCount, recordCount) =>
  (shownCount < recordCount ? `${formatCount(shownCount)} of ` : "") + formatPlural(recordCount, "record");
