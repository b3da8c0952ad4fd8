#!/bin/sh
# Dayahead's dead-man switch. It runs only if Dayahead has stopped postponing it, and takes back
# each value that is still as Dayahead wrote it.
set -f
export SLURM_TIME_FORMAT=%s

# patient tries a failed command again once the controller answers, so that a timeout does not pass
# for a value that a person has changed.
patient() {
	command "$@" && return
	until command squeue --local --noheader --me >/dev/null; do sleep 10; done
	command "$@"
}
squeue() { patient squeue "$@"; }
sprio() { patient sprio "$@"; }
scontrol() { patient scontrol "$@"; }

get() { squeue --local --all --noheader --array --states=all --jobs="$id" --Format="$1:"; }
is() { [ "$(get "$1")" = "${2:-(null)}" ]; }
update() { scontrol update job="$id" "$@"; }

# job ID USER SUBMITTED picks a job, and fails if the id is now another's.
job() {
	id=$1
	is UserName "$2" && { is SubmitTime "$3" || ! is RestartCnt 0 || ! is Origin NA; }
}

# lists FIELD A,B compares lists in any order.
lists() {
	shown=$(get "$1") rest=$2,
	[ ${#shown} = ${#2} ] || return
	while [ "$rest" ]; do
		case ,$shown, in *,"${rest%%,*}",*) rest=${rest#*,} ;; *) return 1 ;; esac
	done
}

# factor N also holds where Slurm shows no site factor, as for a running job.
factor() {
	case $(sprio --local --noheader --jobs="$(get JobID)" --format='<%S>') in
	*"<$1>"*) ;;
	*"<"*) return 1 ;;
	esac
}

# begin SETTING also takes back an accrue time that went with the start time.
begin() {
	update "$1" || return
	accrued=$(get AccrueTime)
	if [ "$accrued" != N/A ] && [ "$accrued" -gt "$(get EligibleTime)" ]; then update ResetAccrueTime; fi
}

# window NAME END NODES [START]
window() {
	case $(scontrol --oneliner show reservation "$1") in
	*"${4:+ StartTime=$4} EndTime=$2 "*" Nodes=$(scontrol show hostlistsorted "$3") "*) ;;
	*) return 1 ;;
	esac
}

remove() { scontrol delete reservation="$1" || scontrol update reservation="$1" EndTime=now+5; }

