// Diffs two texts: whole words, or single characters in words that nearly match.

const MIN_SIMILARITY = 0.7; // the share of their characters that two spellings of one word have in common
const MAX_WORD_LENGTH = 40;
const MAX_JOINED_WORDS = 4; // of words that may be one word on the other side
const MAX_WORD_COMPARISONS = 2500;
const MAX_NUMBER_COMPARISONS = 250_000;

const segmenters = {
  word: new Intl.Segmenter("en", { granularity: "word" }),
  character: new Intl.Segmenter("en", { granularity: "grapheme" }),
};

function segmentText(text, unit, offset = 0) {
  return Array.from(segmenters[unit].segment(text), ({ segment, index }) => ({
    text: segment,
    key: segment.normalize("NFKC").toLowerCase(),
    start: offset + index,
    end: offset + index + segment.length,
  }));
}

/** The segmenter keeps 503.599.5736 as one word, but splits 503-599-5736. Offsets are unchanged. */
const separateDottedNumbers = (text) => text.replace(/(?<!\d)\d+(\.\d+){2,}/g, (number) => number.replaceAll(".", "-"));

const hasContent = (text) => /[^\s\p{P}]/u.test(text);
const isNumber = (word) => /^\p{N}+$/u.test(word.key);

/** Return [left, right] without their longest common subsequence. */
function subtractCommonSubsequence(left, right) {
  const lengths = Array.from({ length: left.length + 1 }, () => new Uint32Array(right.length + 1));
  for (let i = left.length - 1; i >= 0; i--) {
    for (let j = right.length - 1; j >= 0; j--) {
      lengths[i][j] =
        left[i].key === right[j].key ? lengths[i + 1][j + 1] + 1 : Math.max(lengths[i + 1][j], lengths[i][j + 1]);
    }
  }
  const rest = [[], []];
  for (let i = 0, j = 0; i < left.length || j < right.length;) {
    if (left[i]?.key === right[j]?.key) (i++, j++);
    else if (j === right.length || (i < left.length && lengths[i + 1][j] >= lengths[i][j + 1])) rest[0].push(left[i++]);
    else rest[1].push(right[j++]);
  }
  return rest;
}

/** Return the multiset differences [left - right, right - left]. */
function subtractMultisets(left, right) {
  const subtract = (words, others) => {
    const counts = new Map();
    for (const { key } of others) counts.set(key, (counts.get(key) ?? 0) + 1);
    return words.filter(({ key }) => counts.set(key, (counts.get(key) ?? 0) - 1).get(key) < 0);
  };
  return [subtract(left, right), subtract(right, left)];
}

/** "Smith, Ann" is "Ann Smith", but 1/2/2020 is not 2/1/2020: order counts for numbers alone. */
function findUnmatchedWords(sides) {
  const numbers = sides.map((words) => words.filter(isNumber));
  const isWithinLimit = numbers[0].length * numbers[1].length <= MAX_NUMBER_COMPARISONS;
  const unmatchedNumbers = (isWithinLimit ? subtractCommonSubsequence : subtractMultisets)(...numbers);
  const unmatchedWords = subtractMultisets(...sides.map((words) => words.filter((word) => !isNumber(word))));
  return unmatchedWords.map((words, side) =>
    words.concat(unmatchedNumbers[side]).sort((a, b) => a.position - b.position),
  );
}

/** Drop tokens that one side writes as one word and the other as several, such as PSLX350 and PS-LX350. */
function removeRespacedWords(sides) {
  const respaced = new Set();
  sides.forEach((words, side) => {
    const otherWords = new Map(sides[1 - side].map((word) => [word.key, word]));
    for (let first = 0; first < words.length; first++) {
      const run = words
        .slice(first, first + MAX_JOINED_WORDS)
        .filter((word, n) => word.position === words[first].position + n);
      for (; run.length > 1; run.pop()) {
        const key = run.map((word) => word.key).join("");
        if (!otherWords.has(key)) continue;
        for (const word of [otherWords.get(key), ...run]) respaced.add(word);
        otherWords.delete(key);
      }
    }
  });
  return sides.map((words) => words.filter((word) => !respaced.has(word)));
}

/** Where a word has a near match on the other side, keep only the characters that tell them apart. */
function narrowToCharacters(sides) {
  if (sides[0].length * sides[1].length > MAX_WORD_COMPARISONS) return sides;
  const [left, right] = sides.map((words) =>
    words
      .filter((word) => word.text.length <= MAX_WORD_LENGTH)
      .map((word) => ({ word, characters: segmentText(word.text, "character", word.start) })),
  );
  const matches = left.flatMap((a) =>
    right.map((b) => {
      const rest = subtractCommonSubsequence(a.characters, b.characters);
      const shared = 1 - rest.flat().length / (a.characters.length + b.characters.length);
      return { words: [a.word, b.word], rest, shared };
    }),
  );
  const characterDifferences = new Map();
  for (const { words, rest, shared } of matches.sort((a, b) => b.shared - a.shared)) {
    if (shared >= MIN_SIMILARITY && shared < 1 && !words.some((word) => characterDifferences.has(word))) {
      words.forEach((word, side) => characterDifferences.set(word, rest[side]));
    }
  }
  return sides.map((words) => words.flatMap((word) => characterDifferences.get(word) ?? word));
}

/** Merge `pieces` of `text` that only whitespace or punctuation separates. */
function mergeAdjacentRanges(text, pieces) {
  const ranges = [];
  for (const { start, end } of pieces.sort((a, b) => a.start - b.start)) {
    const last = ranges.at(-1);
    if (last && !hasContent(text.slice(last.end, start))) last.end = end;
    else ranges.push({ start, end });
  }
  return ranges;
}

/** Return the { start, end } ranges to highlight in each of the two `texts`. */
function findDifferences(texts) {
  const sides = texts.map((text) =>
    segmentText(separateDottedNumbers(text), "word")
      .filter((word) => hasContent(word.text))
      .map((word, position) => ({ ...word, position })),
  );
  const unmatched = narrowToCharacters(removeRespacedWords(findUnmatchedWords(sides)));
  return unmatched.map((pieces, side) => mergeAdjacentRanges(texts[side], pieces));
}
