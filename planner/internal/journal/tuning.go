package journal

// defaultPageSize is the most rows in a [Page] whose Limit is not set.
const defaultPageSize = 100
