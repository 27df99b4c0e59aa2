"""Task cards: one page that says what an evaluation ranks, for whom, and how it is judged."""
