"""Hearts in words: the rules, prompts for a language model, and its replies."""
