package explain

const (
	// fleetIterations is the search for a what-if that changes the nodes. It is enough for the solver
	// to compute its prices again, and to spread jobs over what has changed.
	fleetIterations = 4000
	// maxAddedRacks bounds the racks that a what-if adds to one pool, and with them the time of its search.
	maxAddedRacks = 100
	// maxAlternatives is how many runs that the plan did not choose an explanation lists. They fit on one screen.
	maxAlternatives = 8
	// recentRows is how far back the journal is searched for a job's last pause, which bounds the time of one question.
	recentRows = 5000
)
