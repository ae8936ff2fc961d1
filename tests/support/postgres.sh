#!/usr/bin/env bash
# usage: postgres.sh FOLDER
# Becomes a PostgreSQL server whose data and only socket are in FOLDER, and that ends with its
# caller. $POSTGRES_PRELOAD is its LD_PRELOAD.
set -euo pipefail

folder=$1
PATH=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1):$PATH
as_owner=(setpriv --pdeathsig QUIT)
# PostgreSQL refuses to run as root.
if ((EUID == 0)); then
  chown nobody "$folder"
  as_owner+=(--reuid nobody --regid "$(id -g nobody)" --clear-groups)
fi
cd "$folder"
if [[ ! -d data ]]; then
  "${as_owner[@]}" initdb --no-sync --no-locale --auth trust --username penrose data >initdb.log
fi
exec "${as_owner[@]}" env LD_PRELOAD="${POSTGRES_PRELOAD:-}" \
  postgres -D data -c listen_addresses= -c unix_socket_directories="$folder" 2>>postgres.log
