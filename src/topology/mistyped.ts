// What can be told of an entry whose host is not written as one.
import { hostKey } from "./host-key.ts";

/** A slash after part of an address, a length at the end, or a netmask: 10.1.2.0/24,/r2 or 10.1.2.O/24. */
const WITH_MASK = /(?:\d\.\d+\.?|:[\da-f]*:[\da-f]*)\s*[/\\]|[\w.][/\\]\d+\W*$|\d\s+255\./i;
/** 10.1.2.1-10.1.2.50, 10.1.2.x and 10.1.2. The first two would pass for names. */
const ADDRESS_RANGE = /^\d+(?:\.\d+){3}\s*[-–~]\s*[\d.]+$|^\d+(?:\.\d+){0,2}(?:(?:\.x+)+|\.)$/i;
/** 10.1.2.*, *.example.com, dn[1-9] and dn{1..9}. */
const WILDCARD = /^\*$|[\w.]\*|\*[\w.]|\[\d+(?:[-:,]\d+)+\]|\{\d+(?:\.\.|,)\d/;
const LIKE_AN_ADDRESS = /^\W?(?:\w{1,4}[.,]+\d+[.,]+\w|\d+\.\d|[\da-f]{0,4}:[\da-f]{0,4}:)/i;
const MAX_EXAMINED_LENGTH = 1024;

/** Whether text that is no valid subnet was meant to cover several hosts. */
export function coversManyHosts(text: string): boolean {
  const start = text.slice(0, MAX_EXAMINED_LENGTH);
  return WITH_MASK.test(start) || ADDRESS_RANGE.test(start) || WILDCARD.test(start);
}

export function isLikeAnAddress(text: string): boolean {
  return LIKE_AN_ADDRESS.test(text);
}

/** The keys of the hosts that can still be made out, as in "dn2,/r2", "dn2:" and "dn2,dn3". */
export function hostsMeantBy(text: string): string[] {
  const [beforeRack = ""] = text.slice(0, MAX_EXAMINED_LENGTH).split(/[/=]/);
  return beforeRack.split(/[,;|"']|:$/).flatMap((word) => (/^\d+$/.test(word) ? [] : (hostKey(word) ?? [])));
}
