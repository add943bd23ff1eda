/** Splits code and questions into the terms that a search compares. */
import { stemmer } from "stemmer";

/** A word or an identifier. Scripts that have no spaces are taken one character at a time. */
const TOKEN =
  /[\p{Ideographic}\p{sc=Hiragana}\p{sc=Katakana}]|[[\p{L}\p{M}\p{N}_]--[\p{Ideographic}\p{sc=Hiragana}\p{sc=Katakana}]]+/gv;
const PART = /\p{Lu}+s?(?!\p{Ll})|\p{Lu}?[\p{Ll}\p{M}]+|[\p{Lo}\p{M}]+|\p{N}+/gu;
/** Anything longer is a hash or encoded data. */
const MAX_TOKEN_LENGTH = 64;
const MAX_QUERY_TERMS = 64;

const wordSet = (words: string): Set<string> => new Set(words.split(/\s+/));

const GRAMMAR =
  wordSet(`a about after all also an and any are as at be because been before being between both but by can
  cannot could did do does doesn doing don during each else for from had has have how i if in into is isn it its just may me
  might more most must my no nor not of on once one only or other our out over own s same shall should so some such t than
  that the their them then there these they this those through to too under until up us very via was we were what when
  where whether which while who whose why will with within without would yet you your`);

/** Words that ask for a place in code, or report a fault, and so say little about where it is. */
const REQUEST = new Set(
  [
    ...wordSet(`add allow answer broken bug change cite class code codebase contain correct correctly crash declare define
      definition describe error exact explain fail file find fix following function give happen identify implement
      implementation incorrect incorrectly instead investigate issue line list live locate location logic look longer make
      method module name need number path place plan please problem project properly relevant repo report repository
      responsible result return search seem show source support tell unexpected use want work wrong`),
  ].map(stemmer),
);
const REQUEST_WEIGHT = 0.3;
/** For one word of a longer identifier. */
const PART_WEIGHT = 0.6;

function tokensOf(text: string): string[] {
  return text.match(TOKEN) ?? [];
}

/** `parseDates` gives `pars` and `date`, and the whole as `parsedates`, so that the exact identifier ranks first. */
function termsOfToken(token: string): string[] {
  if (token.length > MAX_TOKEN_LENGTH) return [];
  const parts = (token.match(PART) ?? []).map((part) => part.toLowerCase());
  return [...parts, ...(parts.length > 1 ? [parts.join("")] : [])].map(stemmer);
}

export function termsOf(text: string): string[] {
  return tokensOf(text).flatMap(termsOfToken);
}

export interface Query {
  text: string;
  /** The words that are searched for, as they were typed. */
  words: string[];
  /** Each term, with its weight. */
  terms: Map<string, number>;
}

/** Drops grammar, and any sentence that only frames the request, such as "Which file must change?". */
export function readQuery(text: string): Query {
  const isRequest = (word: string): boolean => REQUEST.has(stemmer(word.toLowerCase()));
  const sentences = text
    .split(/(?<=[.?!:])\s+|\n/)
    .map((sentence) => tokensOf(sentence).filter((word) => !GRAMMAR.has(word.toLowerCase())));
  const telling = sentences.filter((sentence) => !sentence.every(isRequest));
  const [words = []] = [telling.flat(), sentences.flat(), tokensOf(text)].filter(({ length }) => length > 0);

  const terms = new Map<string, number>();
  for (const word of words) {
    const own = termsOfToken(word);
    for (const term of own) {
      const isPart = own.length > 1 && term !== own.at(-1);
      const weight = isRequest(word) || (isPart && GRAMMAR.has(term)) ? REQUEST_WEIGHT : isPart ? PART_WEIGHT : 1;
      if (terms.size < MAX_QUERY_TERMS) terms.set(term, Math.max(weight, terms.get(term) ?? 0));
    }
  }
  return { text, words: [...new Set(words)], terms };
}
