/** A condition's operators, as a person would say them. */
export const OPERATORS = new Map([
  ['eq', 'is'],
  ['ne', 'is not'],
  ['gt', 'is more than'],
  ['gte', 'is at least'],
  ['lt', 'is less than'],
  ['lte', 'is at most'],
  ['contains', 'contains'],
  ['startsWith', 'starts with'],
  ['matches', 'matches pattern'],
  ['exists', 'exists'],
  ['empty', 'is empty'],
]);
