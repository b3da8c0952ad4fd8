package copier

import "time"

// What a site may configure is in [Config].
const (
	// maxAttempts and maxBackoff bound the configuration, so that the doubling wait fits in a time.Duration.
	maxAttempts = 20
	maxBackoff  = time.Hour
	// outputCloseTimeout is how long a command's output may stay open after the command has ended.
	outputCloseTimeout = 5 * time.Second
	// storeTimeout bounds the storing of an attempt's result, which no caller waits for.
	storeTimeout = time.Minute
)

// A failed command's output, in bytes.
const (
	// shownBytes is how much of the end of the output goes into the error.
	shownBytes = 400
	// keptBytes is how much is kept at least, so that a password in a long URL is found even if the cut falls inside it.
	keptBytes = 10 * shownBytes
	// The values of environment variables are hidden in the output.
	// A value shorter than shortestSecret is hidden only if its variable's name suggests a secret: "true" would be found everywhere.
	shortestSecret = 8
)
