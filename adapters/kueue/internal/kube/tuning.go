package kube

import "time"

const (
	// defaultTimeout bounds each request, unless the configuration gives another time.
	defaultTimeout = time.Minute

	// requestsPerSecond and requestBurst replace client-go's limits of 5 and 10, since a hand-over writes twice to
	// each waiting job within seconds.
	requestsPerSecond = 200
	requestBurst      = 400

	// pageSize is the number of objects in one page of a list.
	pageSize = 500
	// listTries is the most times that a list is begun. It is begun again if its continue token expires before the last
	// page.
	listTries = 3

	// watchDuration is the time after which the server is asked to end a watch, so that a dead connection is noticed.
	watchDuration = 5 * time.Minute
	// shortestWatch is how long a watch must have lasted to be opened again at once. A shorter one counts as lost.
	shortestWatch = time.Second

	// maxErrorBytes is how much is read of a response that is no success.
	maxErrorBytes = 1 << 20
)

// These limits keep a faulty server from filling the memory. They are variables so that tests can lower them.
var (
	// maxAnswerBytes bounds one response. A page has at most 750 MiB, since etcd limits an object to 1.5 MiB.
	maxAnswerBytes int64 = 1 << 30
	// maxObjects bounds all the pages of one list.
	maxObjects = 2_000_000
)
