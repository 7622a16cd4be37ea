// Programs that write down what a process finds when it starts. They run alike as a task and in a plain Job.
import { readFileSync } from 'node:fs';

export const MEMORY_LIMIT = '96Mi';
/** So much fits only if nothing of size shares the limit. */
const ALLOCATED_MIB = 80;

/** Appends to the file `$REPORT`. Every image has awk, and it changes nothing that it inherits. */
const AWK = String.raw`
function say(key, value) { printf "%s\037%s\036", key, value >> ENVIRON["REPORT"] }
function content(path,  line, text, state) {
  while ((state = (getline line < path)) > 0) text = text line "\n"
  close(path)
  return state < 0 ? "unreadable" : text
}
BEGIN {
  for (fd = 0; fd < 64; fd++) if (content("/proc/self/fdinfo/" fd) != "unreadable") open = open " " fd
  say("descriptors", open)
  for (name in ENVIRON) say("env " name, ENVIRON[name])
  for (at = 1; at < ARGC; at++) say("argument " at, ARGV[at])
  while ((getline < "/proc/self/status") > 0)
    if ($1 ~ /^(Umask|Uid|Gid|Groups|SigBlk|SigIgn|SigPnd|Cap...|NoNewPrivs|Seccomp):/) say("status " $1, $0)
  while ((getline < "/proc/self/mounts") > 0) say("mount " $2, $3 " " substr($4, 1, 2))
  while ((getline < "/proc/self/limits") > 0) say("limit " $2 " " $3, $0)
  say("input", (getline line < "-"))
  say("in the root folder", content("proc/self/comm") != "unreadable")
  say("in the probes' folder", content("probe.awk") != "unreadable")
  say("subPath", content("/mounted/one"))
  say("memory limit", content("/sys/fs/cgroup/memory/memory.limit_in_bytes") content("/sys/fs/cgroup/memory.max"))
  for (mib = "x"; length(mib) < 1048576;) mib = mib mib
  for (at = 0; at < ${ALLOCATED_MIB - 4}; at++) held[at] = mib at
  say("allocated", at)
}`;

export const SHELL_PROBE = String.raw`
say() { printf '%s\037%s\036' "$1" "$2" >> "$REPORT"; }
can() { if (eval "$1") 2> /dev/null; then say "$1" yes; else say "$1" no; fi; }
say folder "$(pwd -P)"
say options "$-"
say traps "$(trap)"
for fd in 0 1 2; do say "descriptor $fd" "$(stat -L -c %F "/proc/$$/fd/$fd")"; done
can 'echo > /dev/stdout'
can 'echo 2>&1 > /dev/stderr'
can 'cat /dev/stdin'
can 'mktemp'
can 'touch /scratch/file'
can 'touch /probes/file'
can 'touch /file'
/bin/awk -f /probes/probe.awk "$@"
`;

export const PYTHON_PROBE = String.raw`#!/usr/bin/env python3
import os, signal, stat, sys
with open(os.environ['REPORT'], 'a') as report:
    def say(key, value): report.write(f'{key}\x1f{value}\x1e')
    say('folder', os.getcwd())
    say('encoding', (sys.stdout.encoding, sys.getfilesystemencoding()))
    say('text on input', repr(sys.stdin.read()))
    for number in signal.Signals: say(f'handler {number.name}', signal.getsignal(number))
    for fd in range(3):
        say(f'descriptor {fd}', (stat.S_IFMT(os.fstat(fd).st_mode), os.isatty(fd), os.get_blocking(fd)))
    say('priority', os.nice(0))
    say('processors', len(os.sched_getaffinity(0)))
os.execvp('awk', ['awk', '-f', '/probes/probe.awk', *sys.argv[1:]])
`;

/** It and its child note each signal. After a TERM it takes a while to end, in which a second one would be seen. */
export const STOP_PROBE = String.raw`#!/usr/bin/env python3
import os, signal, time
def note(text):
    with open(os.environ['REPORT'], 'a') as report: report.write(text + '\n')
watched = {signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGUSR1, signal.SIGUSR2}
signal.pthread_sigmask(signal.SIG_BLOCK, watched)
if os.fork() == 0:
    while True: note('child ' + signal.sigwait(watched).name)
note('ready')
note('parent ' + signal.sigwait(watched).name)
while again := signal.sigtimedwait(watched, 2): note(f'parent {again.si_signo}')
note('saved')
`;

/** The data of the ConfigMap at /probes. */
export const PROBE_FILES = {
  'probe.awk': AWK,
  'probe.bash': `#!/bin/bash\n${SHELL_PROBE}`,
  'probe.py': PYTHON_PROBE,
  'stop.py': STOP_PROBE,
  one: 'a file by itself',
};

export function readReport(path: string): Record<string, string> {
  const records = readFileSync(path, 'utf8').split('\x1e').slice(0, -1);
  return Object.fromEntries(records.map((record) => record.split('\x1f')));
}
