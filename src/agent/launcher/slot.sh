# slot.sh PIPES CGROUP
# Runs one attempt at a time, in the foreground. slot.ts writes calls of `run` and `expose` to PIPES.commands, and
# reads PIPES.events, where each event ends with a zero byte.
set -f
# The shell says "Killed" of a child that was, which is not the task's output.
exec 3>"$1.events" 4>&2 2>/dev/null

# cgroup v2 seen from the host's cgroup namespace, v2, and v1.
while IFS=: read -r hierarchy _ own; do [ "$hierarchy" = 0 ] && break; done </proc/self/cgroup
for counts in "$2$own/memory.events" "$2/memory.events" "$2/memory/memory.oom_control" /dev/null; do
  [ -r "$counts" ] && break
done

# Sends an event, with the number of processes that the kernel has so far killed for memory in this container.
tell() {
  while read -r name kills; do [ "$name" = oom_kill ] && break; done <"$counts"
  printf '%s %s %s\0' "$1" "${kills:-0}" "$2" >&3
}

refuse() {
  tell "$@"
  exit
}

runnable() { [ -f "$1" ] && [ -x "$1" ]; }

# Sets `found` as execvp would. The shell's own search would prefer busybox's applets.
locate() {
  case $1 in */*)
    found=$1
    runnable "$found"
    return
    ;;
  esac
  local IFS=: folder
  for folder in $path; do
    found=${folder:-.}/$1
    runnable "$found" && return
  done
  found=
  return 1
}

enter() {
  [ -z "$workdir" ] || cd -- "$workdir" || { mkdir -p -- "$workdir" && cd -- "$workdir"; } || refuse no-folder "$workdir"
}

# Once the command has been tried, its failure to start looks like any other exit. So the causes are looked for first.
check() {
  if ! locate "$program"; then
    [ -e "$found" ] && refuse not-executable
    refuse no-command
  fi
  IFS= read -r -n 2 magic <"$found" || [ -r "$found" ] || return
  case $magic in
    $'\177E') ;;
    '#!')
      IFS= read -r -n 256 line <"$found"
      set -- ${line#??}
      runnable "$1" || refuse no-interpreter "$1"
      case $#:$1:$2 in
        *:-* | *=*) ;;
        2:*/env:*) locate "$2" || refuse no-interpreter "$2" ;;
      esac
      ;;
    *) refuse no-format ;;
  esac
}

# This cause takes too long to look for before every start. A program that lacks its loader cannot have run.
check_loader() {
  locate "$program" && IFS= read -r -n 2 magic <"$found" && [ "$magic" = $'\177E' ] || return
  loader=$(head -c 1024 "$found" | strings | grep -m 1 '^/.*/ld[-.0-9][^/]*$')
  [ -z "$loader" ] || [ -e "$loader" ] || refuse no-interpreter "$loader"
}

# run OUTPUT WORKDIR PATH PROGRAM ARGUMENTS_OF_ENV...
run() {
  output=$1 workdir=$2 path=$3 program=$4
  shift 4
  (
    enter
    check
    read -r -d ' ' pid </proc/self/stat
    tell started "$pid"
    if [ "$output" ]; then exec >"$output" 2>&1; else exec 2>&4; fi
    # The shell runs this applet in its own process, so the variables are on no command line.
    exec env -i -- "$@" 3>&- 4>&-
  )
  code=$?
  [ $code != 1 ] || (enter && check_loader)
  tell exited $code
}

# chmod does not go into a folder that it cannot change, as it cannot the agent's.
expose() {
  find "$@" -user "$(id -u)" ! -type l -prune -exec chmod -R a+rwX {} +
  tell exposed
}

tell ready "$PPID $$"
. "$1.commands"
