// Package budget keeps the teams' time budgets: the GPU-hours that each team is due, those that it has had, and so
// whose turn it is.
//
//   - A [Tree] gives each team its share of the fleet.
//   - The [Books] record the GPU-hours that each team has used. The window is the time that a budget covers, seven days by default.
//   - [Books.Budgets] turns shares into GPU-hours for the window, with what is carried over.
//   - [Books.Rank] decides which jobs are charged and which are free, and puts the jobs of all teams in one line. Start reading there.
//
// Charged work counts against its team's budget. Free work is beyond it, and gets only GPUs that nobody else needs.
// The books also keep figures on the whole fleet, for reports and for the size of the headroom.
// docs/sharing.md gives the rules for users.
package budget
