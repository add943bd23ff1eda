/** The search results that a child is given before its first turn. */
export const LEADS_ENTRY = "pi-subagent-leads";
