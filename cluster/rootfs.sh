#!/usr/bin/env bash
# Assembles a layer of the operator's image. The Dockerfile and the local cluster both use it.
#
#   rootfs.sh node OUT   the `node` on the PATH with its loader and libraries, and the launcher's programs
#   rootfs.sh code OUT   the bundles in dist/
set -euo pipefail
umask 022
dist=$(dirname "$0")/../dist
runtime=$2/opt/dagjob/runtime
mkdir -p "$runtime"

case $1 in
  node)
    node=$(command -v node)
    install "$node" "$runtime/node"
    # Debian's static builds. The launcher is made of them, so it needs nothing from a task's image.
    install /bin/busybox /usr/bin/tini-static "$runtime"
    mkdir "$runtime/lib"
    ldd "$node" | while read -r name arrow path _; do
      if [[ $name == */ld-* ]]; then
        install "$name" "$runtime/ld.so"
      elif [[ $arrow == '=>' ]]; then
        install -m 644 "$path" "$runtime/lib/$name"
      fi
    done
    ;;
  code)
    cp -R "$dist" "$2/opt/dagjob/dist"
    cp -R "$dist/agent" "$runtime/agent"
    chmod -R a+rX "$2"
    ;;
  *) exit 2 ;;
esac
