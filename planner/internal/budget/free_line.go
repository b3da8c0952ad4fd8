package budget

// freeLine orders the free jobs: those beyond their teams' budgets. It picks one job at a time, and counts that job's
// hours as used before it picks the next. Each job is a [Claim]. A running job's runningDiscount is taken off its team's
// hours in these comparisons, so that the job makes way only when its team has clearly had more than the other.
//
//  1. Teams that have had less than their share of all hours in the long term go first, the furthest behind first.
//  2. The other jobs are picked down the tree of teams: at each level, the branch that has had the fewest hours for its
//     share. So the hours that a team leaves go to the other teams of its own department.
type freeLine struct {
	// jobs has each team's free jobs that are yet to be picked, in the team's order.
	jobs map[*Team][]*Claim
	// jobCount counts those jobs, and used has the long-term GPU-hours. For a department, both include its teams.
	jobCount map[*Team]int
	used     map[*Team]float64
	// allUsed is the GPU-hours of the whole tree.
	allUsed float64
	// leaves are the teams that are not departments. Only they have jobs.
	leaves []*Team
}

func newFreeLine() *freeLine {
	return &freeLine{jobs: map[*Team][]*Claim{}, jobCount: map[*Team]int{}, used: map[*Team]float64{}}
}

// addTeam enters a team or a department with the GPU-hours that it has had.
func (l *freeLine) addTeam(team *Team, used float64) {
	l.used[team] += used
	if !team.isDepartment() {
		l.allUsed += used
		l.leaves = append(l.leaves, team)
	}
}

// add enters a free job behind the others of its team.
func (l *freeLine) add(c *Claim) {
	l.jobs[c.Team] = append(l.jobs[c.Team], c)
	for team := c.Team; team != nil; team = team.Parent {
		l.jobCount[team]++
	}
}

// countAsUsed adds a job's GPU-hours for the next turn to its team and to the departments above.
func (l *freeLine) countAsUsed(c *Claim) {
	l.allUsed += c.gpuHours()
	for team := c.Team; team != nil; team = team.Parent {
		l.used[team] += c.gpuHours()
	}
}

// pop removes and returns the next job in line, or nil if none is left.
func (l *freeLine) pop(root *Team) *Claim {
	leaf := l.mostOwed()
	if leaf == nil {
		leaf = l.nextUnder(root)
	}
	if leaf == nil {
		return nil
	}
	c := l.jobs[leaf][0]
	l.jobs[leaf] = l.jobs[leaf][1:]
	for team := leaf; team != nil; team = team.Parent {
		l.jobCount[team]--
	}
	l.countAsUsed(c)
	return c
}

// mostOwed returns the team with a job in line that is furthest below its share, or nil if none is below.
func (l *freeLine) mostOwed() (leaf *Team) {
	// A team that has had exactly its share has a usedPerShare of allUsed.
	least := l.allUsed
	for _, team := range l.leaves {
		if l.jobCount[team] == 0 || team.Share == 0 {
			continue
		}
		usedPerShare := (l.used[team] - l.jobs[team][0].runningDiscount()) / team.Share
		if usedPerShare < least {
			leaf = team
			least = usedPerShare
		}
	}
	return leaf
}

// nextUnder returns the team below a department whose job is next, or nil if no team there has one.
func (l *freeLine) nextUnder(department *Team) (leaf *Team) {
	// Teams without a share come last, and among themselves go by their hours: withoutShare is added to their GPU-hours,
	// and notZero keeps the division finite.
	const withoutShare, notZero = 1e9, 1e-12
	least := 0.0
	for _, branch := range department.Teams {
		if l.jobCount[branch] == 0 {
			continue
		}
		next := branch
		if branch.isDepartment() {
			next = l.nextUnder(branch)
		}
		used := l.used[branch] - l.jobs[next][0].runningDiscount()
		if branch.Share == 0 {
			used += withoutShare
		}
		usedPerShare := used / (branch.Share + notZero)
		if leaf == nil || usedPerShare < least {
			leaf = next
			least = usedPerShare
		}
	}
	return leaf
}
