package doctor

// leftAloneExamples is how many jobs or nodes are named for each reason to leave them alone, which keeps it to a line.
const leftAloneExamples = 3
