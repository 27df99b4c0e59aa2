"""Words, the lexical index and the encoder."""
