/** What a rule is called in lists and threads. */
export const ruleTitle = ({ name, match }: { name: string; match: string }): string => name || match;
