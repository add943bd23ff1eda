export const ASK_PARENT = "ask_parent";
