package access

// minSecretLength is the fewest characters that a token may have, so that it cannot be guessed.
const minSecretLength = 16
