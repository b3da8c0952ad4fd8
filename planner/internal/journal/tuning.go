package journal

// defaultPageSize is the number of rows of a page that sets no limit.
const defaultPageSize = 100
