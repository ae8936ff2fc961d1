#!/bin/sh
# slurm-epilog.sh [FOLDER], for Epilog in slurm.conf. Leaves the agent's report on the job, or else
# the reason that there is none, in a file that only the job's user can read.
penrose="/usr/local/bin/penrose"
folder=${1:-/var/log/penrose-jobs}
# Slurm gives an epilog no search path.
PATH=/usr/bin:/bin

(
  set -eu
  report=$folder/$SLURM_JOB_ID.${SLURMD_NODENAME:-$(uname -n)}.txt
  # Users can open their own files, but cannot list the others' or put a link in the way.
  [ -d "$folder" ] || install -d -m 711 "$folder"
  draft=$(mktemp "$report.XXXXXX")
  trap 'rm -f "$draft"' EXIT
  "$penrose" agent report --job "$SLURM_JOB_ID" --user "$SLURM_JOB_UID" >"$draft" 2>&1 || true
  chown "$SLURM_JOB_UID" "$draft"
  mv -fT "$draft" "$report"
)
# An epilog that fails drains its node.
exit 0
