#!/bin/sh
# prepare-server.sh ROLE POD: makes the volume a whole role's folder, by linking the Secret's files
# into it. So the settings need no change, and no key is ever written to the volume.
set -eu
role=$1
pod=$2

refuse() {
  echo "penrose: $*" >&2
  exit 1
}

[ -f "/etc/penrose/$role.toml" ] ||
  refuse "the Secret has no $role.toml; make it from the $role's folder, after penrose join"
for file in /etc/penrose/*; do
  case $file in
    *.db | *.db-* | *.released)
      refuse "the Secret holds ${file##*/}, which is state; leave it out, and bring a database in with penrose restore"
      ;;
  esac
done
# Each pod has its own volume, so two on SQLite would each count a part of the reports.
if [ "${pod##*-}" != 0 ] && ! grep -Eq "^[[:space:]]*database[[:space:]]*=[[:space:]]*[\"']postgres(ql)?://" "/etc/penrose/$role.toml"; then
  refuse "a second $role would have a database of its own; only aggregators and helpers can share one, in PostgreSQL"
fi

find /var/lib/penrose -maxdepth 1 -lname '/etc/penrose/*' -delete
ln -s /etc/penrose/* /var/lib/penrose/
