# launcher.sh CGROUP [COMMAND...]
# The only child of process 1 in a task's container. It decides nothing: it does what launcher.ts asks, a line at a
# time, and ends each reply with a zero byte. When it exits, the kernel kills all that is left in the container.
here=${0%/*}
cgroup=$1
shift

# An image may name another signal than TERM to be stopped with, and have tini send it to this whole group.
stops='TERM INT QUIT HUP USR1 USR2'
trap 'exit 143' $stops
waits=0
until [ -e "$here/agent-up" ]; do
  if [ $((waits += 1)) -gt 12000 ]; then
    echo 'dagjob: the agent did not start' >&2
    exit 125
  fi
  usleep 10000
done

# Opening one end of a pipe waits for the other, which never comes if the agent has gone. So 5 stands in for it.
exec 5<>"$here/requests" 3<"$here/requests" 5<>"$here/replies" 4>"$here/replies" 5>&-
trap 'signalled=1' $stops
# An agent that has gone may have left a last request.
trap : PIPE

# A shell drops and adds variables, so the container's own are read from process 1.
{
  cat "/proc/$PPID/environ"
  printf '%s\0' '' $# "$@"
} >&4 2>/dev/null

while :; do
  if [ "$signalled" ]; then
    signalled=
    printf 'stop\0' >&4 2>/dev/null
  fi
  if ! read -r request words <&3; then
    [ "$signalled" ] && continue
    exit 125
  fi
  case $request in
    list)
      (trap '' $stops && exec cut -b -64 /proc/[0-9]*/stat) >&4 2>&4
      printf '\0' >&4
      ;;
    kill) kill $words 2>/dev/null ;;
    slot)
      mkfifo -m 666 "$here/$words.commands" "$here/$words.events" "$here/$words.output" || exit 125
      # What is started with `&` ignores INT and QUIT for good. The second setsid forks instead, as it leads a group.
      # tini adopts the orphans of the slot's task, so that they can be told from those of other tasks.
      setsid setsid "$here/tini-static" -s -- "$here/busybox" sh "$here/slot.sh" "$here/$words" "$cgroup" 3<&- 4>&-
      printf '\0' >&4
      ;;
    log)
      exec 5<>"$here/log" 6<"$here/log" 5>&-
      { trap '' $stops && cat <&6 || kill -KILL $$; } 3<&- 4>&- &
      exec 6<&-
      printf '\0' >&4
      ;;
    exit)
      trap '' $stops
      wait
      exit "$words"
      ;;
    abort) exit 125 ;;
  esac
done
