#!/bin/sh
# Hands the node's folders, which the kubelet makes as root's, to the agent, and puts the probe there.
set -eu
install -d -o penrose -g penrose -m 700 /var/lib/penrose
install -d -o penrose -g penrose -m 755 /run/penrose
# By renaming, so that programs which have the old probe mapped keep it.
install -m 644 /usr/lib/penrose/libpenrose_probe.so /probe/new
mv /probe/new /probe/libpenrose_probe.so
