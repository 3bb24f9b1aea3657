// The built-in roles, parsed and compiled ahead of time: the build fills these in (scripts/precompile.js).
// Each is found by its whole text, so a file that has been edited since is simply not found.

interface Document {
  data: unknown;
  /** Where each task and handler begins, by its path. */
  starts: Record<string, { line: number; col: number }>;
}

export const documents = new Map<string, Document>();
export const templates = new Map<string, TemplateSpecification>();
