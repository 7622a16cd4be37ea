# shellcheck shell=bash disable=SC2034
# Installs the programs that the cluster, the tests and the benchmarks need, if they are missing.

TOOLS=$LOCAL/tools
CONDA_PACKAGES='kubernetes-server=1.34 kubernetes-node=1.34 kubernetes-client=1.34 etcd coredns seaweedfs kubernetes-helm rclone'

# Each is PACKAGE:PROGRAM, where finding the program means that the package is not needed.
TEST_PACKAGES='chromium:chromium lua5.1:lua5.1 tini:tini-static busybox-static:/usr/share/doc/busybox-static/copyright
  util-linux:unshare python3:/usr/bin/python3'
NODE_PACKAGES='containerd:containerd runc:runc catatonit:catatonit containernetworking-plugins:/usr/lib/cni/bridge
  iptables:iptables iproute2:ip openssl:openssl'

install_debian() {
  local entry missing=''
  for entry in $1; do
    command -v "${entry#*:}" >/dev/null || [[ -e ${entry#*:} ]] || missing+=" ${entry%%:*}"
  done
  [[ $missing ]] || return 0
  if ! command -v apt-get >/dev/null || ((EUID != 0)); then
    die "install these (as Debian names them) and try again:$missing"
  fi
  say "Installing from Debian:$missing"
  apt-get update -qq
  # shellcheck disable=SC2086 # a list of words
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends -o DPkg::Lock::Timeout=300 $missing >/dev/null
}

install_conda() {
  [[ $(cat "$TOOLS/installed" 2>/dev/null) != "$CONDA_PACKAGES" ]] || return 0
  command -v micromamba >/dev/null || die "micromamba is needed to install Kubernetes from conda-forge. It is one file:
put it on the PATH (https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html) and try again."
  say "Installing from conda-forge into $TOOLS: $CONDA_PACKAGES"
  rm -rf "$TOOLS"
  # shellcheck disable=SC2086 # a list of words
  micromamba create --yes --quiet --prefix "$TOOLS" --override-channels --channel conda-forge $CONDA_PACKAGES >/dev/null
  echo "$CONDA_PACKAGES" >"$TOOLS/installed"
}

install_tools() {
  local program
  mkdir -p "$LOCAL/bin"
  if [[ $DRIVER == kind ]]; then
    # A machine with kind has its own way to install things; take what is there.
    for program in kubectl helm rclone; do
      [[ -x $LOCAL/bin/$program ]] || ! command -v "$program" >/dev/null || ln -sf "$(command -v "$program")" "$LOCAL/bin/"
    done
    return
  fi
  install_conda
  for program in kubectl helm rclone; do
    [[ -x $LOCAL/bin/$program ]] || ln -sf "../tools/bin/$program" "$LOCAL/bin/"
  done
  install_debian "$TEST_PACKAGES ${1:-}"
}
