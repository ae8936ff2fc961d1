#!/usr/bin/env bash
# pack.sh BUILD TARGET: copies the program, its helpers and all libraries but glibc's into TARGET,
# which then runs on any Linux whose glibc is as new as this one's.
set -euo pipefail
build=$1
target=$2

rm -rf "$target"
mkdir -p "$target/bin" "$target/lib/packed"
cp "$build/bin/penrose" "$target/bin/"
cp -r "$build/lib/penrose" "$target/lib/"
libraries() { ldd "$@" | awk '$2 == "=>" { print $3 }'; }
nss=$(dirname "$(libraries "$build/bin/penrose" | grep /libnss3.so)")
# NSS loads these at run time, from beside itself.
modules=("$nss"/lib{softokn3,freebl3,freeblpriv3}.so)
{ libraries "$build/bin/penrose" "${modules[@]}" && printf '%s\n' "${modules[@]}"; } | sort -u |
  grep -Ev '/lib(c|m|dl|rt|pthread|resolv)\.so' | xargs cp -L -t "$target/lib/packed"
