# install.sh PROGRAMS FOLDER
# The postStart hook of the agent's container. The task's container starts after it, and runs what it puts in FOLDER.
set -e
umask 0
# The launcher may be another user, and makes its slots' pipes here.
mkdir "$2"
cp "$1/busybox" "$1/tini-static" "${0%/*}/launcher.sh" "${0%/*}/slot.sh" "$2"
# The agent waits for the last of these.
mkfifo "$2/log" "$2/replies" "$2/requests"
