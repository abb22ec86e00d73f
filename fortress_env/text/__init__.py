"""The game in words, for language models: prompts, a reader of written moves, and exact marks."""
