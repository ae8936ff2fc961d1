# shellcheck shell=sh
# Source this on the GPU's machine before `apptainer exec --nv`. The container then has the probe and
# the agent's socket, also with --cleanenv or --containall.
if [ -d /run/penrose ]; then
  export APPTAINER_BIND="${APPTAINER_BIND:+$APPTAINER_BIND,}/usr/local/lib/penrose:/opt/penrose-probe:ro,/run/penrose:/run/penrose:ro"
  case ${CUDA_INJECTION64_PATH:-} in
    "" | */libpenrose_probe.so)
      export APPTAINERENV_CUDA_INJECTION64_PATH=/opt/penrose-probe/libpenrose_probe.so
      ;;
  esac
  # --cleanenv would drop a job's wish to be left alone, or to be private.
  if [ -n "${PENROSE_PROBE:-}" ]; then export APPTAINERENV_PENROSE_PROBE="$PENROSE_PROBE"; fi
  if [ -n "${PENROSE_PRIVATE:-}" ]; then export APPTAINERENV_PENROSE_PRIVATE="$PENROSE_PRIVATE"; fi
  # A job's ranks are traced together, and --cleanenv would hide which job they are of.
  if [ -n "${PENROSE_JOB:-${SLURM_JOB_ID:-}}" ]; then
    export APPTAINERENV_PENROSE_JOB="${PENROSE_JOB:-$SLURM_JOB_ID}"
  fi
fi
