#!/usr/bin/env bash
# Starts or stops a one-node Slurm for trying recipes. It keeps its files and its MUNGE key in one folder, listens only on
# the loopback address, and leaves the system's own Slurm alone. It needs Debian's slurmctld, slurmd, slurm-client and
# munge, and runs jobs as the user who starts it.
#
#   export SLURM_CONF=$(tools/local-slurm.sh start /tmp/slurm)
#   tools/local-slurm.sh stop /tmp/slurm
#
# It claims two cores for each that there is, so that small arrays run side by side. LOCAL_SLURM_PORT is the first of its
# two ports.
set -euo pipefail
[[ $# == 2 && $1 =~ ^(start|stop)$ ]] || { echo "usage: $0 start|stop <folder>" >&2 && exit 1; }
folder=$(realpath -m "$2")
port=${LOCAL_SLURM_PORT:-16817}
export SLURM_CONF=$folder/slurm.conf PATH=$PATH:/usr/sbin

stop() {
  local daemon pid
  [[ ! -f $folder/slurmctld.pid ]] || timeout 5 scancel --me 2>/dev/null || true
  for daemon in slurmd slurmctld munged; do
    pid=$(cat "$folder/$daemon.pid" 2>/dev/null) || continue
    [[ $(cat "/proc/$pid/comm" 2>/dev/null) == "$daemon" ]] || continue
    kill "$pid"
    for _ in {1..100}; do
      grep -qs '^State:.[^Z]' "/proc/$pid/status" || break
      sleep 0.1
    done
  done
}

write_configuration() {
  cat >"$SLURM_CONF" <<CONF
ClusterName=local
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=$port
SlurmdPort=$((port + 1))
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthType=auth/munge
AuthInfo=socket=$folder/munge.socket
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd.pid
SlurmctldLogFile=$folder/slurmctld.log
SlurmdLogFile=$folder/slurmd.log
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
DefMemPerCPU=256
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
ReturnToService=2
NodeName=localhost NodeAddr=127.0.0.1 CPUs=$((2 * $(getconf _NPROCESSORS_ONLN))) RealMemory=$(awk '/^MemTotal/ { print int($2 / 1024) }' /proc/meminfo)
PartitionName=main Nodes=localhost Default=YES MaxTime=INFINITE State=UP
CONF
}

start() {
  for daemon in munged slurmctld slurmd sinfo; do
    command -v "$daemon" >/dev/null || { echo "$0: $daemon is not installed" >&2 && exit 1; }
  done
  mkdir -p "$folder"/{state,spool}
  (umask 077 && head -c 128 /dev/urandom >"$folder/munge.key")
  write_configuration
  trap stop EXIT
  munged --force --key-file="$folder/munge.key" --socket="$folder/munge.socket" --pid-file="$folder/munged.pid" \
    --log-file="$folder/munged.log" --seed-file="$folder/munge.seed" >&2
  slurmctld -c >&2
  slurmd -N localhost >&2
  for _ in {1..100}; do
    if [[ $(sinfo --noheader --format=%t 2>/dev/null) == idle ]]; then
      trap - EXIT
      echo "$SLURM_CONF"
      return
    fi
    sleep 0.2
  done
  echo "$0: Slurm did not come up; see the logs in $folder" >&2
  exit 1
}

stop
[[ $1 == stop ]] || start
