# gate.sh PATH
# The postStart hook where the task has no launcher. It holds up the task's container until the agent has made PATH.
# If the agent exits first, this ends with its container.
until [ -e "$1" ]; do usleep 10000; done
