#!/bin/bash
#SBATCH --comment=dayahead:checkpoint=USR1
#SBATCH --requeue
#SBATCH --open-mode=append
#
# A job that Dayahead may pause:  sbatch --gres=gpu:8 --time=12:00:00 checkpoint.sbatch python train.py
#
# The program must resume from its latest checkpoint, write one and exit with an error on USR1, and
# exit with 0 only when its work is done.

paused=
trap 'paused=yes interrupted=yes; kill -USR1 "$step"' USR1

# In the background, since a shell runs no trap while it waits for a command in the foreground.
srun "$@" &
step=$!
[[ $paused ]] && kill -USR1 "$step"

# A signal ends the wait, but not the program.
while interrupted=; wait "$step"; status=$?; [[ $interrupted ]]; do :; done

# Work that is done is never queued again, even if the signal came just before its end.
if [[ $paused && $status != 0 ]]; then
  # One task's SLURM_JOB_ID is also that of its whole array.
  job=${SLURM_ARRAY_JOB_ID:+${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID}
  scontrol requeue "${job:-$SLURM_JOB_ID}"
fi
exit "$status"
