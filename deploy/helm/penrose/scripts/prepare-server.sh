#!/bin/sh
# prepare-server.sh ROLE POD SECRET [PREDECESSOR...]: gives each Secret a whole role's folder on the
# volume, by linking its files into one of its name. So no key is ever written to the volume.
set -eu
role=$1
pod=$2
shift 2

refuse() {
  echo "penrose: $*" >&2
  exit 1
}

for secret; do
  settings=/etc/penrose/$secret/$role.toml
  [ -f "$settings" ] ||
    refuse "the Secret $secret has no $role.toml; make it from the $role's folder, after penrose join"
  for file in "/etc/penrose/$secret"/*; do
    case $file in
      *.db | *.db-* | *.released)
        refuse "the Secret $secret holds ${file##*/}, which is state; leave it out, and bring a database in with penrose restore"
        ;;
    esac
  done
  # Each pod has its own volume, so two on SQLite would each count a part of the reports.
  if [ "${pod##*-}" != 0 ] && ! grep -Eq "^[[:space:]]*database[[:space:]]*=[[:space:]]*[\"']postgres(ql)?://" "$settings"; then
    refuse "a second $role would have a database of its own; only aggregators and helpers can share one, in PostgreSQL"
  fi
done

# Under a new name, a Secret would start with an empty database.
cd /var/lib/penrose
is_known=false
for secret; do [ ! -d "$secret" ] || is_known=true; done
for link in */"$role.toml"; do
  "$is_known" || [ ! -L "$link" ] ||
    refuse "the volume has the state of the Secret ${link%/*}; keep that name, or in a rotation add it to $role.predecessors"
done

for secret; do
  mkdir -p "$secret"
  find "$secret" -maxdepth 1 -lname '/etc/penrose/*' -delete
  ln -s "/etc/penrose/$secret"/* "$secret"
done

# penrose join could not, since the old database is here. A helper takes nothing over.
if [ $# -gt 1 ] && [ "$role" != helper ] && [ ! -e "$1/has-inherited" ]; then
  penrose inherit "$2" --dir "$1"
  touch "$1/has-inherited"
fi
