#!/usr/bin/env bash
# Runs a command as two MPI ranks, in two network namespaces that a virtual cable joins, and prints the bytes that each
# sent over it. It needs root and iproute2, and touches no other network.
#
# usage: bench/cluster/two-hosts.sh nnet3-train --distributed=allreduce 0.raw ark:merged.egs 1.raw
set -euo pipefail

# mpirun calls this script in place of ssh, with a host and a command.
if [[ -n ${TWO_HOSTS:-} ]]; then
  host=${1##*.}
  shift
  exec ip netns exec "$TWO_HOSTS-$host" unshare --uts bash -c "hostname host$host; $*"
fi

name=doppio$$
trap 'for host in 1 2; do ip netns delete "$name-$host"; done' EXIT
ip netns add "$name-1"
ip netns add "$name-2"
ip link add cable netns "$name-1" type veth peer name cable netns "$name-2"
for host in 1 2; do
  ip -n "$name-$host" address add "10.0.0.$host/24" dev cable
  ip -n "$name-$host" link set cable up
  ip -n "$name-$host" link set lo up
done

TWO_HOSTS=$name ip netns exec "$name-1" mpirun --allow-run-as-root --host 10.0.0.1,10.0.0.2 --bind-to none \
  --mca plm rsh --mca plm_rsh_agent "$(realpath "$0")" --mca pml ob1 --mca btl self,tcp --mca btl_tcp_if_include cable \
  --mca oob_tcp_if_include cable -x PATH -x OMP_NUM_THREADS="${OMP_NUM_THREADS:-1}" "$@"
for host in 1 2; do
  echo "host $host sent $(ip netns exec "$name-$host" cat /sys/class/net/cable/statistics/tx_bytes) bytes"
done
