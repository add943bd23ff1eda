export const CODE_SEARCH = "code_search";
