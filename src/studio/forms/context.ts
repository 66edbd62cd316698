import { createContext } from 'react';
import type { Schema } from './schema.ts';

export type Variable = { path: string; about?: string };
export type Problem = { path: string; message: string };

/** What holds for every field at or below a place in a form. */
export interface FormScope {
  root: Schema;
  /** Whether text here may hold placeholders. */
  template: boolean;
  roots: readonly string[];
  variables: readonly Variable[];
  problems: readonly Problem[];
  /** Shows every field at once, with none under "More settings". */
  flat?: boolean;
}

export const BLANK_SCOPE: FormScope = { root: {}, template: false, roots: [], variables: [], problems: [] };
export const FormContext = createContext(BLANK_SCOPE);
