package explain

const (
	// changedNodesIterations is the length of the solver's search for a what-if that changes the nodes.
	// It is enough for the solver to work out anew how scarce each pool's GPUs are at each time (its dual prices),
	// and to spread jobs over what has changed.
	changedNodesIterations = 4000
	// maxAddedRacks bounds the racks that a what-if adds to one pool, and with them the time of its search.
	maxAddedRacks = 100
	// maxAlternatives is the most alternative runs that an explanation lists, so that they fit on one screen.
	maxAlternatives = 8
	// recentRows is how far back the journal is searched for a job's last pause, which bounds the time of one question.
	recentRows = 5000
)
