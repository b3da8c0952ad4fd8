package fleet

// defaultCopyRate is the speed of copies into a site for which neither the configuration nor the cluster gives one.
// It is in gigabytes an hour, and equals 10 Gbit/s.
const defaultCopyRate = 4500
