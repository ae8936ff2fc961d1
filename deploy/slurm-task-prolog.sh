#!/bin/sh
# For TaskProlog in slurm.conf. Slurm applies what this prints to each task's environment.
probe="/usr/local/lib/penrose/libpenrose_probe.so"
case ${PENROSE_PROBE:-} in
  0 | [Oo][Ff][Ff] | [Nn][Oo] | [Ff][Aa][Ll][Ss][Ee])
    # The job opts out, so it does not even load a probe that it has inherited from a login.
    case ${CUDA_INJECTION64_PATH:-} in
      */libpenrose_probe.so) echo "unset CUDA_INJECTION64_PATH" ;;
    esac
    ;;
  *)
    # A job that brings another profiler keeps it.
    if [ -z "${CUDA_INJECTION64_PATH:-}" ] && [ -r "$probe" ]; then
      echo "export CUDA_INJECTION64_PATH=$probe"
    fi
    ;;
esac
