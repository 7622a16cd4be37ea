/** Text from a cluster or a file can hold anything, and a terminal obeys what it is sent. */
import { stripVTControlCharacters } from 'node:util';

/** Without escape sequences, controls other than tab and newline, or marks that reorder text. */
export function printable(text: string): string {
  return stripVTControlCharacters(text)
    .replaceAll(/\r\n?/g, '\n')
    .replaceAll(/[^\P{Cc}\t\n]|[\u202A-\u202E\u2066-\u2069]/gu, '\uFFFD');
}

export function oneLine(text: string): string {
  return printable(text)
    .trim()
    .split(/[\t\n\u2028\u2029]+/)
    .map((part) => part.trim())
    .join(' ');
}

export function firstLine(text: string): string {
  return oneLine(text.split('\n', 1)[0]!);
}

export function clip(text: string, most: number): string {
  return text.length <= most ? text : `${text.slice(0, most - 1).toWellFormed()}…`;
}
