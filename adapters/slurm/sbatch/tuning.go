package sbatch

// maxCount is the most nodes, tasks or GPUs that an option may ask for. It keeps their product from
// overflowing.
const maxCount = 1_000_000
